/*
 * parent_policy.c
 *		Asks whether the actor may write the row that a foreign key refers to.
 *
 * A subquery in a policy obeys only the parent's policies for reading. This
 * fetches the parent's row as the key's own check would, and evaluates the
 * parent's policy for writing on it. So a table's policies name nothing above
 * its parent, and need not change when the parent's protection does.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/objects.h"
#include "core/plans.h"
#include "core/scan.h"
#include "tables/exemption.h"
#include "tables/parent_policy.h"
#include "tables/registry.h"

/* The table, its parent and the parent's columns come before the key. */
#define FIRST_KEY_ARGUMENT 3

typedef struct ParentQuery
{
	Oid constraint;
	SPIPlanPtr plan;
} ParentQuery;

static HTAB *parent_queries = NULL;

PG_FUNCTION_INFO_V1(wicket_may_write_parent);

static bool
is_constant(const Node *node)
{
	return IsA(node, Const) && !((const Const *) node)->constisnull;
}

/*
 * Anyone can write a call of this function, and the query runs as the parent's
 * owner. So the arguments must match a real foreign key.
 */
static bool
call_names_key(const FuncExpr *call, const ForeignKeyCacheInfo *key)
{
	ArrayType *columns;

	if (list_length(call->args) != FIRST_KEY_ARGUMENT + key->nkeys ||
		!is_constant(lsecond(call->args)) || !is_constant(lthird(call->args)))
		return false;
	columns = DatumGetArrayTypeP(lthird_node(Const, call->args)->constvalue);
	if (key->confrelid !=
			DatumGetObjectId(lsecond_node(Const, call->args)->constvalue) ||
		ARR_HASNULL(columns) ||
		key->nkeys != ArrayGetNItems(ARR_NDIM(columns), ARR_DIMS(columns)))
		return false;
	for (int i = 0; i < key->nkeys; i++)
		if (key->confkey[i] != ((int16 *) ARR_DATA_PTR(columns))[i] ||
			get_atttype(key->conrelid, key->conkey[i]) !=
				exprType(list_nth(call->args, FIRST_KEY_ARGUMENT + i)))
			return false;
	return true;
}

static const ForeignKeyCacheInfo *
key_of_call(Relation table, const FuncExpr *call)
{
	List *keys = copyObjectImpl(RelationGetFKeyList(table));
	ListCell *cell;

	foreach(cell, keys)
		if (is_funcclause(call) && call_names_key(call, lfirst(cell)))
			return lfirst(cell);
	return NULL;
}

const ForeignKeyCacheInfo *
key_in_policies(Relation table)
{
	Expr *may_write = policy_clause(table, WRITE_POLICY);
	const FuncExpr *call;
	const ForeignKeyCacheInfo *key;
	const Var *column;

	if (!is_orclause(may_write))
		return NULL;
	call = llast(((BoolExpr *) may_write)->args);
	if (!is_funcclause(call) ||
		!is_function(call->funcid, wicket_may_write_parent))
		return NULL;
	key = key_of_call(table, call);
	column = llast(call->args);
	return key != NULL && key->nkeys == 1 && IsA(column, Var) &&
				   column->varattno == key->conkey[0]
			   ? key
			   : NULL;
}

const char *
parent_from_clause(Oid parent)
{
	return psprintf("%s %s",
					get_rel_relkind(parent) == RELKIND_RELATION ? "ONLY" : "",
					qualified_relation_name(parent));
}

PG_FUNCTION_INFO_V1(wicket_parent_from_clause);
Datum
wicket_parent_from_clause(PG_FUNCTION_ARGS)
{
	if (get_rel_name(PG_GETARG_OID(0)) == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(parent_from_clause(PG_GETARG_OID(0))));
}

static SPIPlanPtr
prepare_query(const ForeignKeyCacheInfo *key)
{
	Oid types[INDEX_MAX_KEYS];
	StringInfoData query;
	SPIPlanPtr plan;

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT * FROM %s WHERE true",
					 parent_from_clause(key->confrelid));
	for (int i = 0; i < key->nkeys; i++)
	{
		types[i] = get_atttype(key->conrelid, key->conkey[i]);
		appendStringInfoString(&query, " AND");
		generate_operator_clause(
			&query,
			psprintf(" %s", quote_identifier(get_attname(
								key->confrelid, key->confkey[i], false))),
			get_atttype(key->confrelid, key->confkey[i]), key->conpfeqop[i],
			psprintf("$%d", i + 1), types[i]);
	}
	plan = SPI_prepare(query.data, key->nkeys, types);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", query.data);
	return plan;
}

static SPIPlanPtr
query_for(const ForeignKeyCacheInfo *key)
{
	HASHCTL control = {.keysize = sizeof(Oid),
					   .entrysize = sizeof(ParentQuery)};
	ParentQuery *entry;
	bool found;

	if (parent_queries == NULL)
		parent_queries = hash_create("pg_wicket parent queries", 16, &control,
									 HASH_ELEM | HASH_BLOBS);
	entry = hash_search(parent_queries, &key->conoid, HASH_ENTER, &found);

	/* The query's text has table and column names, which may have changed. */
	if (found && entry->plan != NULL)
	{
		if (SPI_plan_is_valid(entry->plan))
			return entry->plan;
		SPI_freeplan(entry->plan);
	}
	entry->plan = NULL;
	entry->plan = prepare_query(key);
	return entry->plan;
}

/* Leaves the row, if there is one, in SPI_tuptable. */
static bool
fetch_parent(Relation parent, const ForeignKeyCacheInfo *key, Datum *values)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(parent->rd_rel->relowner,
						   context | SECURITY_LOCAL_USERID_CHANGE |
							   SECURITY_NOFORCE_RLS);
	if (SPI_execute_snapshot(query_for(key), values, NULL, GetActiveSnapshot(),
							 InvalidSnapshot, true, false, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read table \"%s\"",
			 RelationGetRelationName(parent));
	SetUserIdAndSecContext(user, context);
	return SPI_processed > 0;
}

static bool
row_passes(Expr *clause, TupleDesc columns, const SPITupleTable *result)
{
	TupleTableSlot *row = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual);
	EState *state = CreateExecutorState();
	ExprContext *context = GetPerTupleExprContext(state);
	int fetched = 0;
	bool passes;

	for (int i = 0; i < columns->natts; i++)
		if (TupleDescAttr(columns, i)->attisdropped)
			row->tts_isnull[i] = true;
		else
			row->tts_values[i] = SPI_getbinval(result->vals[0], result->tupdesc,
											   ++fetched, &row->tts_isnull[i]);
	context->ecxt_scantuple = ExecStoreVirtualTuple(row);
	passes = ExecQual(ExecPrepareQual(list_make1(clause), state), context);
	FreeExecutorState(state);
	ExecDropSingleTupleTableSlot(row);
	return passes;
}

/*
 * A foreign key's action finds the parent gone when the statement has deleted
 * it or changed its key, which the parent's own protection has allowed.
 */
static bool
may_write_parent(const ForeignKeyCacheInfo *key, Datum *values,
				 bool is_ri_action)
{
	Relation parent = table_open(key->confrelid, AccessShareLock);
	Expr *may_write = policy_clause(parent, WRITE_POLICY);
	Expr *may_read = is_ri_action ? policy_clause(parent, MAIN_POLICY) : NULL;
	bool result = is_ri_action;
	bool has_parent;

	/* Such an action runs no policy's subquery, which would ask for this. */
	if (may_write != NULL && may_read != NULL &&
		!checkExprHasSubLink((Node *) may_read))
		may_write = make_andclause(list_make2(may_read, may_write));

	SPI_connect();
	if (is_ri_action)
		push_latest_snapshot();
	has_parent = fetch_parent(parent, key, values);
	if (is_ri_action)
		PopActiveSnapshot();
	if (has_parent)
		result = may_write != NULL &&
				 row_passes(may_write, RelationGetDescr(parent), SPI_tuptable);
	SPI_finish();
	table_close(parent, NoLock);
	return result;
}

/* Passes down to the parent's own policy, whose table may have another owner.
 */
static bool in_ri_action = false;

Datum
wicket_may_write_parent(PG_FUNCTION_ARGS)
{
	Relation table = try_table_open(PG_GETARG_OID(0), AccessShareLock);
	const ForeignKeyCacheInfo *key;
	Datum values[FUNC_MAX_ARGS];
	bool was_in_ri_action = in_ri_action;
	bool is_own_action;
	volatile bool result;

	if (table == NULL)
		PG_RETURN_BOOL(false);
	key = key_of_call(table, (FuncExpr *) fcinfo->flinfo->fn_expr);
	is_own_action =
		InNoForceRLSOperation() && table->rd_rel->relowner == GetUserId();
	table_close(table, NoLock);

	check_stack_depth();
	for (int i = FIRST_KEY_ARGUMENT; i < PG_NARGS(); i++)
		values[i - FIRST_KEY_ARGUMENT] = PG_GETARG_DATUM(i);

	in_ri_action |= is_own_action;
	PG_TRY();
	{
		result = key != NULL && may_write_parent(key, values, in_ri_action);
	}
	PG_FINALLY();
	{
		in_ri_action = was_in_ri_action;
	}
	PG_END_TRY();
	PG_RETURN_BOOL(result);
}
