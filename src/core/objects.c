/*
 * objects.c
 *		Catalog look-ups, mostly of the extension's own objects, and the state
 *		of its script.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "core/objects.h"

/* NULL if the extension is not in this database. */
static char *
installed_version(void)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	char *version = NULL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	bool isnull;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum("pg_wicket"));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1,
							  &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		version = TextDatumGetCString(
			heap_getattr(tuple, Anum_pg_extension_extversion,
						 RelationGetDescr(extensions), &isnull));
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return version;
}

void
require_matching_version(void)
{
	const char *installed = installed_version();

	if (installed != NULL && strcmp(installed, EXTENSION_VERSION) != 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"this database has pg_wicket %s, but the loaded library is for %s",
				installed, EXTENSION_VERSION),
			errhint(
				"Run ALTER EXTENSION pg_wicket UPDATE, and connect again."));
}

Oid
require_object(Oid oid, const char *schema, const char *name)
{
	if (!OidIsValid(oid))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("pg_wicket cannot find \"%s.%s\"", schema, name),
			errhint("The extension's objects must not be renamed or moved."));
	return oid;
}

Oid
wicket_relation_oid(const char *schema, const char *name)
{
	return require_object(
		get_relname_relid(name, get_namespace_oid(schema, false)), schema,
		name);
}

bool
is_wicket_schema(Oid schema)
{
	return OidIsValid(schema) &&
		   (schema == get_namespace_oid(PUBLIC_SCHEMA, true) ||
			schema == get_namespace_oid(PRIVATE_SCHEMA, true));
}

bool
is_wicket_relation(Oid relation)
{
	return is_wicket_schema(get_rel_namespace(relation));
}

PG_FUNCTION_INFO_V1(wicket_is_wicket_schema);
Datum
wicket_is_wicket_schema(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_wicket_schema(PG_GETARG_OID(0)));
}

Oid
wicket_type_oid(const char *schema, const char *name)
{
	Oid oid =
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
						ObjectIdGetDatum(get_namespace_oid(schema, false)));

	return require_object(oid, schema, name);
}

Oid
private_function_oid(const char *name, int argument_count)
{
	Oid schema = get_namespace_oid(PRIVATE_SCHEMA, false);
	CatCList *candidates =
		SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	Oid found = InvalidOid;

	for (int i = 0; i < candidates->n_members; i++)
	{
		Form_pg_proc function =
			(Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple);

		if (function->pronamespace == schema &&
			function->pronargs == argument_count)
			found = function->oid;
	}
	ReleaseSysCacheList(candidates);
	return require_object(found, PRIVATE_SCHEMA, name);
}

AttrNumber
column_number(TupleDesc tupdesc, const char *column)
{
	/* SPI_fnumber() compares every name in full, which showed in each scan. */
	for (int i = 0; i < tupdesc->natts; i++)
	{
		const char *name = NameStr(TupleDescAttr(tupdesc, i)->attname);

		if (name[0] == column[0] && strcmp(name, column) == 0)
			return (AttrNumber) (i + 1);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("pg_wicket cannot find column \"%s\"", column));
}

char *
qualified_relation_name(Oid relation)
{
	return quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(relation)),
		get_rel_name(relation));
}

List *
table_and_ancestors(Relation table)
{
	Oid oid = RelationGetRelid(table);

	return lcons_oid(oid, table->rd_rel->relispartition
							  ? get_partition_ancestors(oid)
							  : NIL);
}

bool
in_own_extension_script(void)
{
	return creating_extension &&
		   CurrentExtensionObject == get_extension_oid("pg_wicket", true);
}

void
execute_outside_script(const char *statements)
{
	bool was_creating_extension = creating_extension;

	creating_extension = false;
	PG_TRY();
	{
		SPI_connect();
		if (SPI_execute(statements, false, 0) < 0)
			elog(ERROR, "could not run \"%s\"", statements);
		SPI_finish();
	}
	PG_FINALLY();
	{
		creating_extension = was_creating_extension;
	}
	PG_END_TRY();
}
