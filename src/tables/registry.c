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
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "core/jsonb_utils.h"
#include "core/objects.h"
#include "tables/registry.h"

const IndexName table_rules_index = {PRIVATE_SCHEMA, "table_rules_pkey",
									 .is_local = true};
static const IndexName declared_index = {
	PRIVATE_SCHEMA, "declared_relations_pkey", .is_local = true};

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

const char *
rule_reading(Oid table, AttrNumber column)
{
	Datum key = ObjectIdGetDatum(table);
	const char *purpose = NULL;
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
			if (!isnull && DatumGetInt16(value) == column)
				purpose = TextDatumGetCString(scan_value(&scan, "purpose"));
	}
	scan_end(&scan);
	reader_close(&reader);
	return purpose;
}

const char *
purpose_of_name(const char *name)
{
	static const char *const names[][2] = {
		{MAIN_POLICY, "protection"},
		{"wicket_protection_base", "protection"},
		{"wicket_protection_cascade", "protection"},
		{"wicket_protection_shared", "protection"},
		{"wicket_protection_insert", "protection"}, /* in dumps of 0.1.0 */
		{WRITE_POLICY, "protection"},
		{"wicket_protection_delete", "protection"},
		{"wicket_guard", "guard"},
		{GUARD_TRUNCATE_TRIGGER, "guard"},
		{"wicket_guard_latch", "guard"}, /* in dumps of 0.1.0 */
	};

	for (size_t i = 0; i < lengthof(names); i++)
		if (strcmp(name, names[i][0]) == 0)
			return names[i][1];
	return NULL;
}

static List *
table_and_parents(Oid table)
{
	Relation inherits = table_open(InheritsRelationId, AccessShareLock);
	List *tables = list_make1_oid(table);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(inherits, InheritsRelidSeqnoIndexId, true, NULL,
							  1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		tables = lappend_oid(tables,
							 ((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
	systable_endscan(scan);
	table_close(inherits, AccessShareLock);
	return tables;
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
	ListCell *cell;
	Datum value;
	bool isnull;

	while (array_iterate(relations, &value, &isnull))
	{
		if (isnull)
			continue;
		if (has_rewrite_rules(DatumGetObjectId(value)))
			PG_RETURN_BOOL(true);
		foreach(cell, table_and_parents(DatumGetObjectId(value)))
			if (table_has_rule(lfirst_oid(cell)))
				PG_RETURN_BOOL(true);
	}
	PG_RETURN_BOOL(false);
}

/* Does the transaction's snapshot see the same rows for it as the latest? */
static bool
rows_are_current(const IndexName *index, Oid relation)
{
	Datum key = ObjectIdGetDatum(relation);
	Reader latest, own;
	RowScan committed, seen;
	bool has_row, is_same;

	reader_open_latest(&latest);
	reader_open_transaction(&own);
	scan_begin(&committed, &latest, index, 1, &key);
	scan_begin(&seen, &own, index, 1, &key);
	do
	{
		has_row = scan_next(&committed);
		is_same = scan_next(&seen) == has_row &&
				  (!has_row || ItemPointerEquals(&committed.row->tts_tid,
												 &seen.row->tts_tid));
	} while (has_row && is_same);
	scan_end(&seen);
	scan_end(&committed);
	reader_close(&own);
	reader_close(&latest);
	return is_same;
}

PG_FUNCTION_INFO_V1(wicket_require_current_rules);
Datum
wicket_require_current_rules(PG_FUNCTION_ARGS)
{
	Oid relation = PG_GETARG_OID(0);
	List *family;
	ListCell *cell;

	if (!IsolationUsesXactSnapshot())
		PG_RETURN_VOID();
	family = table_and_parents(relation);
	if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relation)))
		family =
			list_concat(family, find_all_inheritors(relation, NoLock, NULL));

	foreach(cell, family)
		if (!rows_are_current(&table_rules_index, lfirst_oid(cell)) ||
			!rows_are_current(&declared_index, lfirst_oid(cell)))
			ereport(
				ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg(
					"could not serialize access due to a concurrent change of protection"),
				errhint("Run the transaction again."));
	PG_RETURN_VOID();
}

/* A stable function's queries all use the active snapshot. */
Datum
call_on_latest(const char *function, int count, Datum first, Datum second)
{
	Oid oid = private_function_oid(function, count);
	Datum result;

	CommandCounterIncrement();
	push_latest_snapshot();
	result = count == 1 ? OidFunctionCall1(oid, first)
						: OidFunctionCall2(oid, first, second);
	PopActiveSnapshot();
	return result;
}

PG_FUNCTION_INFO_V1(wicket_latest_faults);
Datum
wicket_latest_faults(PG_FUNCTION_ARGS)
{
	return call_on_latest("find_faults", 1, PG_GETARG_DATUM(0), (Datum) 0);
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
			children = lappend_oid(
				children, DatumGetObjectId(scan_value(&scan, "relid")));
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
	PG_RETURN_OID(linitial_oid(children));
}

static Datum
text_or_null(FunctionCallInfo fcinfo, const char *value)
{
	if (value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(value));
}

PG_FUNCTION_INFO_V1(wicket_rule_reading);
Datum
wicket_rule_reading(PG_FUNCTION_ARGS)
{
	return text_or_null(fcinfo,
						rule_reading(PG_GETARG_OID(0), PG_GETARG_INT16(1)));
}

PG_FUNCTION_INFO_V1(wicket_purpose_of_name);
Datum
wicket_purpose_of_name(PG_FUNCTION_ARGS)
{
	return text_or_null(fcinfo, purpose_of_name(NameStr(*PG_GETARG_NAME(0))));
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

/* The planner evaluates it for each query, which is slow for one in SQL. */
PG_FUNCTION_INFO_V1(wicket_protection_installed);
Datum
wicket_protection_installed(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}
