/*
 * temp_domains.c
 *		Keeps the caller's temporary domains out of an action's functions.
 *
 * PL/pgSQL resolves a variable's type at the session's first call, and never
 * again. A caller that calls a decide function's helper first can so give it a
 * temporary domain named "text", whose constraints would later run as the
 * decide function's owner. Its present name tells nothing: it can be renamed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "guard/temp_domains.h"

static uint64 type_generation = 1;
static uint64 clean_generation = 0;

static void
types_changed(Datum arg, int cache_id, uint32 hash)
{
	type_generation++;
}

void
temp_domains_init(void)
{
	CacheRegisterSyscacheCallback(TYPEOID, types_changed, (Datum) 0);
}

static bool
has_domain(Oid schema)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	bool found = false;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(NamespaceRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(schema));
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL,
							  lengthof(keys), keys);
	while (!found && (tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend member = (Form_pg_depend) GETSTRUCT(tuple);

		found = member->classid == TypeRelationId &&
				get_typtype(member->objid) == TYPTYPE_DOMAIN;
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return found;
}

void
refuse_temp_domains(void)
{
	uint64 generation = type_generation;
	Oid schema;
	Oid toast_schema;

	if (likely(clean_generation == generation))
		return;

	GetTempNamespaceState(&schema, &toast_schema);
	if (OidIsValid(schema) && has_domain(schema))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("an action's function cannot run in a session that has "
					   "a temporary domain"),
				errhint("Drop the domain, or run DISCARD TEMP."));
	clean_generation = generation;
}
