/*
 * temp_schema.c
 *		What the session's temporary schema holds.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"

#include "core/temp_schema.h"

Oid
temporary_schema(void)
{
	Oid schema;
	Oid toast_schema;

	GetTempNamespaceState(&schema, &toast_schema);
	return schema;
}

bool
temporary_schema_has(ObjectTest is_wanted)
{
	Oid schema = temporary_schema();
	Relation dependencies;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	bool found = false;

	if (!OidIsValid(schema))
		return false;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(NamespaceRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(schema));
	dependencies = table_open(DependRelationId, AccessShareLock);
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL,
							  lengthof(keys), keys);
	while (!found && (tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend member = (Form_pg_depend) GETSTRUCT(tuple);

		found = is_wanted(member->classid, member->objid);
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return found;
}
