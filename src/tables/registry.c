/*
 * registry.c
 *		Reads the registry of protected and guarded tables, and keeps it from
 *		being dropped while it has any.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "core/actor.h"
#include "core/compat.h"
#include "core/fmgr_utils.h"
#include "core/jsonb_utils.h"
#include "core/objects.h"
#include "tables/registry.h"

const IndexName table_rules_index = {PRIVATE_SCHEMA, "table_rules_pkey",
									 .is_local = true};

static object_access_hook_type next_object_access_hook;

bool
table_has_rule(Oid table)
{
	Datum key = ObjectIdGetDatum(table);
	Reader reader;
	bool found;

	reader_open_latest(&reader);
	found = scan_finds_any(&reader, &table_rules_index, 1, &key);
	reader_close(&reader);
	return found;
}

bool
rule_reads_column(Oid table, AttrNumber column)
{
	Datum key = ObjectIdGetDatum(table);
	bool found = false;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	scan_begin(&scan, &reader, &table_rules_index, 1, &key);
	while (scan_next(&scan))
	{
		ArrayIterator columns = array_create_iterator(
			DatumGetArrayTypeP(scan_value(&scan, "columns")), 0, NULL);
		Datum value;
		bool isnull;

		while (array_iterate(columns, &value, &isnull))
			found |= !isnull && DatumGetInt16(value) == column;
	}
	scan_end(&scan);
	reader_close(&reader);
	return found;
}

const char *
purpose_of_name(const char *name)
{
	static const char *const names[][2] = {
		{"wicket_protection", "protection"},
		{"wicket_protection_base", "protection"},
		{"wicket_protection_cascade", "protection"},
		{"wicket_protection_shared", "protection"},
		{"wicket_protection_insert", "protection"}, /* in dumps of 0.1.0 */
		{"wicket_protection_update", "protection"},
		{"wicket_protection_delete", "protection"},
		{"wicket_guard", "guard"},
		{"wicket_guard_truncate", "guard"},
		{"wicket_guard_latch", "guard"}, /* in dumps of 0.1.0 */
	};

	for (size_t i = 0; i < lengthof(names); i++)
		if (strcmp(name, names[i][0]) == 0)
			return names[i][1];
	return NULL;
}

static bool
has_parent_with_rule(Oid table)
{
	Relation inherits = table_open(InheritsRelationId, AccessShareLock);
	bool found = false;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(inherits, InheritsRelidSeqnoIndexId, true, NULL,
							  1, &key);
	while (!found && HeapTupleIsValid(tuple = systable_getnext(scan)))
		found =
			table_has_rule(((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
	systable_endscan(scan);
	table_close(inherits, AccessShareLock);
	return found;
}

static bool
has_rewrite_rules(Oid relation)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
	bool result;

	if (!HeapTupleIsValid(tuple))
		return false;
	result = ((Form_pg_class) GETSTRUCT(tuple))->relhasrules;
	ReleaseSysCache(tuple);
	return result;
}

/* Its indexes are gone by now, so this reads the heap. */
static void
refuse_drop_unless_empty(Oid registry_oid)
{
	Relation registry = table_open(registry_oid, AccessShareLock);
	TupleTableSlot *row = table_slot_create(registry, NULL);
	AttrNumber relid = column_number(RelationGetDescr(registry), "relid");
	TableScanDesc scan;

	push_latest_snapshot();
	scan = table_beginscan(registry, GetActiveSnapshot(), 0, NULL);
	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		bool isnull;
		const char *table =
			get_rel_name(DatumGetObjectId(slot_getattr(row, relid, &isnull)));

		if (table != NULL)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop extension pg_wicket while table \"%s\" "
						   "is protected or guarded",
						   table),
					errhint("Drop the table, or call wicket.unprotect() and "
							"wicket.unguard_table() on it."));
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	PopActiveSnapshot();
	table_close(registry, AccessShareLock);
}

/*
 * Many commands can cascade to the extension, and its sql_drop trigger goes
 * with it. Its ddl_command_start trigger has loaded this library by then.
 */
static void
on_object_access(ObjectAccessType access, Oid class, Oid object, int column,
				 void *argument)
{
	if (next_object_access_hook != NULL)
		next_object_access_hook(access, class, object, column, argument);

	if (access == OAT_DROP && class == RelationRelationId && column == 0 &&
		object == get_relname_relid("table_rules", get_rel_namespace(object)) &&
		strcmp(get_namespace_name(get_rel_namespace(object)), PRIVATE_SCHEMA) ==
			0)
		refuse_drop_unless_empty(object);
}

void
registry_init(void)
{
	next_object_access_hook = object_access_hook;
	object_access_hook = on_object_access;
}

/* Keeps DDL on other tables away from the queries of find_faults(). */
PG_FUNCTION_INFO_V1(wicket_may_have_faults);
Datum
wicket_may_have_faults(PG_FUNCTION_ARGS)
{
	ArrayIterator relations =
		array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	Datum value;
	bool isnull;

	while (array_iterate(relations, &value, &isnull))
		if (!isnull && (has_rewrite_rules(DatumGetObjectId(value)) ||
						table_has_rule(DatumGetObjectId(value)) ||
						has_parent_with_rule(DatumGetObjectId(value))))
			PG_RETURN_BOOL(true);
	PG_RETURN_BOOL(false);
}

/* A stable function's queries all use the active snapshot. */
PG_FUNCTION_INFO_V1(wicket_latest_faults);
Datum
wicket_latest_faults(PG_FUNCTION_ARGS)
{
	Datum faults;

	CommandCounterIncrement();
	push_latest_snapshot();
	faults = OidFunctionCall1(private_function_oid("find_faults", 1),
							  PG_GETARG_DATUM(0));
	PopActiveSnapshot();
	return faults;
}

List *
tables_protected_by(Oid parent)
{
	Datum settings = parse_jsonb(psprintf("{\"parent\": \"%u\"}", parent));
	List *children = NIL;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	scan_begin(&scan, &reader, &table_rules_index, 0, NULL);
	while (scan_next(&scan))
		if (DatumGetBool(DirectFunctionCall2(
				jsonb_contains, scan_value(&scan, "settings"), settings)))
		{
			ChildTable *child = palloc(sizeof(ChildTable));

			child->table = DatumGetObjectId(scan_value(&scan, "relid"));
			child->columns =
				DatumGetArrayTypePCopy(scan_value(&scan, "columns"));
			children = lappend(children, child);
		}
	scan_end(&scan);
	reader_close(&reader);
	return children;
}

PG_FUNCTION_INFO_V1(wicket_follower_of);
Datum
wicket_follower_of(PG_FUNCTION_ARGS)
{
	List *children = tables_protected_by(PG_GETARG_OID(0));

	if (children == NIL)
		PG_RETURN_NULL();
	PG_RETURN_OID(((ChildTable *) linitial(children))->table);
}

PG_FUNCTION_INFO_V1(wicket_purpose_of_name);
Datum
wicket_purpose_of_name(PG_FUNCTION_ARGS)
{
	const char *purpose = purpose_of_name(NameStr(*PG_GETARG_NAME(0)));

	if (purpose == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(purpose));
}

PG_FUNCTION_INFO_V1(wicket_lock_relation);
Datum
wicket_lock_relation(PG_FUNCTION_ARGS)
{
	bool was_locked = CheckRelationOidLockedByMe(PG_GETARG_OID(0),
												 AccessExclusiveLock, false);

	LockRelationOid(PG_GETARG_OID(0), AccessExclusiveLock);
	PG_RETURN_BOOL(!was_locked);
}

/* BEFORE TRUNCATE, which row-level security does not cover. */
PG_FUNCTION_INFO_V1(wicket_protect_truncate);
Datum
wicket_protect_truncate(PG_FUNCTION_ARGS)
{
	Relation table = trigger_data_of(fcinfo)->tg_relation;

	if (!IsLogicalWorker() && actor_current()->kind != ACTOR_OPERATOR)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to truncate table %s",
					   qualified_relation_name(RelationGetRelid(table))),
				errhint("Only the operator may: a member of wicket_admin that "
						"has bound no actor."));
	return PointerGetDatum(NULL);
}

/* The planner evaluates it for each query, which is slow for one in SQL. */
PG_FUNCTION_INFO_V1(wicket_protection_installed);
Datum
wicket_protection_installed(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}
