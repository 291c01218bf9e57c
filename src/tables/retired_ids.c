/*
 * retired_ids.c
 *		Searches protected tables for rows that still have a deleted group's or
 *		owner's id.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/objects.h"
#include "tables/registry.h"

/*
 * As a foreign key's check does, this runs as the table's owner, past
 * row-level security and with the latest snapshot.
 */
static bool
has_row_with(Relation table, const char *column, Datum id)
{
	const char *query =
		psprintf("SELECT FROM ONLY %s WHERE %s::text = $1",
				 qualified_relation_name(RelationGetRelid(table)),
				 quote_identifier(column));
	Oid type = TEXTOID;
	int settings = NewGUCNestLevel();
	Oid user;
	int context;
	bool found;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(table->rd_rel->relowner,
						   context | SECURITY_LOCAL_USERID_CHANGE |
							   SECURITY_RESTRICTED_OPERATION |
							   SECURITY_NOFORCE_RLS);
	SPI_connect();
	push_latest_snapshot();
	if (SPI_execute_with_args(query, 1, &type, &id, NULL, true, 1) !=
		SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", query);
	found = SPI_processed > 0;
	PopActiveSnapshot();
	SPI_finish();
	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(user, context);
	return found;
}

/*
 * Returns the table that has the id, or InvalidOid. A child that is left open
 * is not among the protected tables, yet its rows show through its parent.
 *
 * A writer that began before the deletion may not have committed yet, so this
 * can wait for the table's writers. It keeps no later one waiting: the id is
 * not yet in use again, so only the operator could write it.
 */
static Oid
find_carrier(Oid table_oid, AttrNumber column, Datum id, bool waits,
			 const List *protected_tables)
{
	Relation table = try_table_open(table_oid, AccessShareLock);
	const char *name;
	Oid carrier = InvalidOid;
	ListCell *cell;
	LOCKTAG tag;

	if (table == NULL)
		return InvalidOid;
	name = get_attname(table_oid, column, false);
	if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE &&
		!RELATION_IS_OTHER_TEMP(table))
	{
		SET_LOCKTAG_RELATION(tag, MyDatabaseId, table_oid);
		if (waits)
			WaitForLockers(tag, ShareLock, false);
		if (has_row_with(table, name, id))
			carrier = table_oid;
	}
	foreach(cell, find_inheritance_children(table_oid, NoLock))
	{
		Oid child = lfirst_oid(cell);

		if (!OidIsValid(carrier) && !list_member_oid(protected_tables, child))
			carrier = find_carrier(child, get_attnum(child, name), id, waits,
								   protected_tables);
	}
	table_close(table, AccessShareLock);
	return carrier;
}

PG_FUNCTION_INFO_V1(wicket_table_carrying);
Datum
wicket_table_carrying(PG_FUNCTION_ARGS)
{
	const char *kind = text_to_cstring(PG_GETARG_TEXT_PP(0));
	List *tables = NIL;
	List *columns = NIL;
	ListCell *table;
	ListCell *column;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	scan_begin(&scan, &reader, &table_rules_index, 0, NULL);
	while (scan_next(&scan))
		if (strcmp(TextDatumGetCString(scan_value(&scan, "kind")), kind) == 0)
		{
			ArrayType *numbers =
				DatumGetArrayTypeP(scan_value(&scan, "columns"));

			tables = lappend_oid(tables,
								 DatumGetObjectId(scan_value(&scan, "relid")));
			columns = lappend_int(columns, *(int16 *) ARR_DATA_PTR(numbers));
		}
	scan_end(&scan);
	reader_close(&reader);

	forboth(table, tables, column, columns)
	{
		Oid carrier =
			find_carrier(lfirst_oid(table), (AttrNumber) lfirst_int(column),
						 PG_GETARG_DATUM(1), PG_GETARG_BOOL(2), tables);

		if (OidIsValid(carrier))
			PG_RETURN_OID(carrier);
	}
	PG_RETURN_NULL();
}
