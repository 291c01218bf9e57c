/*
 * session_marks.c
 *		Marks an agent's session when it reads a labelled table, and restricts
 *		a session that has both marks.
 *
 * run_sql() marks the session, and the host commits before the model sees the
 * reply. By any other path the rows would leave before the commit, so there
 * the mark must have committed already.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_statistic_ext_data.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "core/actor.h"
#include "core/cache.h"
#include "core/fmgr_utils.h"
#include "core/objects.h"
#include "core/writable.h"
#include "core/xact_end.h"
#include "guard/guard.h"
#include "guard/row_payload.h"
#include "guard/workflow.h"
#include "query/session_marks.h"
#include "query/statement.h"
#include "tables/exemption.h"
#include "tables/registry.h"

/* A label's mark is the bit at its position here. */
static const char *const label_names[] = {"untrusted", "private"};

#define LABEL_COUNT ((int) lengthof(label_names))
#define ALL_MARKS ((1 << LABEL_COUNT) - 1)

#define MARKS_SETTING "wicket.uncommitted_marks"

typedef struct Label
{
	Oid table; /* InvalidOid ends an array */
	int position;
} Label;

static const IndexName labels_by_table = {PUBLIC_SCHEMA, "table_labels_pkey"};
static const IndexName sessions_by_id = {PUBLIC_SCHEMA, "sessions_pkey"};

static ExecutorCheckPerms_hook_type next_check_hook;

/* Added to some session by this transaction, and so perhaps not committed. */
static int uncommitted_marks = 0;

/* The same as a setting, which reaches parallel workers. */
static int leaders_marks = 0;

static bool is_noting = false;
static int noted_marks = 0;
static List *noted_tables[LABEL_COUNT]; /* by label, in TopMemoryContext */

static int
label_position(Bytes label)
{
	int position = name_position(label, label_names, LABEL_COUNT);

	if (position < 0)
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("a session's mark must be a label"),
				errhint("Use wicket.mark_session()."));
	return position;
}

PG_FUNCTION_INFO_V1(wicket_labels);
Datum
wicket_labels(PG_FUNCTION_ARGS)
{
	return names_to_array(label_names, LABEL_COUNT);
}

static int
marks_of_array(Datum array)
{
	ArrayIterator labels =
		array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	NullableDatum label;
	int marks = 0;

	while (array_iterate(labels, &label.value, &label.isnull))
		marks |= 1 << label_position(
					 label.isnull ? NULL_BYTES : bytes_of_datum(label.value));
	return marks;
}

static bool
load_labels(Reader *reader, Bytes key, StringInfo value)
{
	RowScan scan;

	scan_begin(&scan, reader, &labels_by_table, 0, NULL);
	while (scan_next(&scan))
		*(Label *) append_zeros(value, sizeof(Label)) =
			(Label){DatumGetObjectId(scan_value(&scan, "table_name")),
					label_position(scan_bytes(&scan, "label"))};
	scan_end(&scan);
	(void) append_zeros(value, sizeof(Label));
	return true;
}

static bool
load_marks(Reader *reader, Bytes session_id, StringInfo value)
{
	Datum key = bytes_to_datum(session_id);
	RowScan scan;

	if (!scan_one(&scan, reader, &sessions_by_id, 1, &key))
		return false;
	*(int *) append_zeros(value, sizeof(int)) =
		marks_of_array(scan_value(&scan, "marks"));
	scan_end(&scan);
	return true;
}

static const CacheKind labels_kind = {"table_labels", load_labels};
static const CacheKind marks_kind = {"session_marks", load_marks};

static int
marks_of(const Actor *agent)
{
	const int *marks = agent->session_id.data != NULL
						   ? cache_get(&marks_kind, agent->session_id)
						   : NULL;

	return marks != NULL ? *marks : 0;
}

/* Asking for the actor refreshes the cache, so its marks are the latest. */
static const Actor *
bound_agent(void)
{
	const Actor *actor = actor_is_bound() ? actor_current() : NULL;

	return actor != NULL && actor->kind == ACTOR_AGENT ? actor : NULL;
}

static bool
marks_taint(int marks)
{
	return marks == ALL_MARKS;
}

bool
session_is_tainted(void)
{
	const Actor *agent = bound_agent();

	return agent != NULL && marks_taint(marks_of(agent) | noted_marks);
}

/* A parent shows its children's rows, and a child is part of its parent. */
static bool
shares_rows(Oid a, Oid b)
{
	Oid type_a = get_rel_type_id(a);
	Oid type_b = get_rel_type_id(b);

	return a == b || (OidIsValid(type_a) && OidIsValid(type_b) &&
					  (typeInheritsFrom(type_a, type_b) ||
					   typeInheritsFrom(type_b, type_a)));
}

static void
note_read(const Actor *agent, const Label *label)
{
	MemoryContext caller;

	if (agent->session_id.data == NULL)
		refuse_statement("Bind the agent with a session.",
						 "an agent with no session cannot read table \"%s\"",
						 get_rel_name(label->table));
	caller = MemoryContextSwitchTo(TopMemoryContext);
	noted_tables[label->position] =
		list_append_unique_oid(noted_tables[label->position], label->table);
	noted_marks |= 1 << label->position;
	MemoryContextSwitchTo(caller);
}

/* Statistics hold values from every table. */
static bool
shows_rows_of(Oid table, Oid labelled)
{
	return table == StatisticRelationId ||
		   table == StatisticExtDataRelationId || shares_rows(table, labelled);
}

static bool
has_committed_mark(const Actor *agent, const Label *label)
{
	return (marks_of(agent) & ~(uncommitted_marks | leaders_marks) &
			(1 << label->position)) != 0;
}

static bool
labels_allow(Oid table)
{
	const Actor *agent = bound_agent();

	if (agent == NULL)
		return true;
	for (const Label *label = cache_get(&labels_kind, bytes_of_cstring(""));
		 OidIsValid(label->table); label++)
		if (shows_rows_of(table, label->table) &&
			!has_committed_mark(agent, label))
			return false;
	return true;
}

static void
check_read(const Actor *agent, Oid table)
{
	for (const Label *label = cache_get(&labels_kind, bytes_of_cstring(""));
		 OidIsValid(label->table); label++)
	{
		if (!shows_rows_of(table, label->table))
			continue;
		if (is_noting)
			note_read(agent, label);
		else if (!has_committed_mark(agent, label))
			ereport(
				ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg(
					"table \"%s\" has a label that the agent's session has no mark for",
					get_rel_name(label->table)),
				errhint(
					"Read it with wicket.run_sql(), or call wicket.mark_session() and commit first."));
	}
}

/* A guarded table's rows are held one by one instead. */
static void
check_direct_write(Oid table_oid)
{
	Relation table = relation_open(table_oid, AccessShareLock);
	bool is_refused = policy_clause(table, MAIN_POLICY) != NULL &&
					  guard_trigger(table) == NULL;

	relation_close(table, AccessShareLock);
	if (is_refused)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a tainted session cannot write to table \"%s\"",
					   get_rel_name(table_oid)),
				errdetail("It has read both untrusted and private data."),
				errhint("Write with wicket.run_sql(), which asks a person."));
}

/*
 * When an update breaks a constraint, the error's detail shows the whole row,
 * unless row-level security applies. run_sql() leaves the detail out.
 */
static bool
may_show_rows(const PlanPermission *needed)
{
	return (needed->requiredPerms & ACL_SELECT) != 0 ||
		   ((needed->requiredPerms & ACL_UPDATE) != 0 && !is_noting &&
			check_enable_rls(needed->relid, InvalidOid, true) != RLS_ENABLED);
}

/* A foreign key's own queries show nothing, and follow a checked write. */
static bool
check_permissions(CHECK_PERMISSIONS_PARAMETERS)
{
	const Actor *agent = InNoForceRLSOperation() ? NULL : bound_agent();
	ListCell *cell;

	foreach(cell, agent != NULL ? permissions : NIL)
	{
		const PlanPermission *needed = lfirst(cell);

		if (may_show_rows(needed))
			check_read(agent, needed->relid);
		if ((needed->requiredPerms & (ACL_INSERT | ACL_UPDATE | ACL_DELETE)) !=
				0 &&
			!is_noting && session_is_tainted())
			check_direct_write(needed->relid);
	}
	return next_check_hook == NULL ||
		   next_check_hook(CHECK_PERMISSIONS_ARGUMENTS);
}

void
note_reads_of_tables(const List *tables)
{
	const Actor *agent = bound_agent();
	ListCell *cell;

	foreach(cell, agent != NULL ? tables : NIL)
		check_read(agent, lfirst_oid(cell));
}

static bool
note_reads_in(Node *node, void *agent)
{
	ListCell *cell;

	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, note_reads_in, agent);

	foreach(cell, query_permissions((Query *) node))
		if (may_show_rows(lfirst(cell)))
			check_read(agent, ((PlanPermission *) lfirst(cell))->relid);
	return query_tree_walker((Query *) node, note_reads_in, agent, 0);
}

/* The planner tries conditions on statistics, so its errors can reveal rows. */
void
note_reads_of(Query *query)
{
	const Actor *agent = bound_agent();

	if (agent != NULL)
		(void) note_reads_in((Node *) query, unconstify(Actor *, agent));
}

void
begin_noting_reads(void)
{
	for (int i = 0; i < LABEL_COUNT; i++)
	{
		list_free(noted_tables[i]);
		noted_tables[i] = NIL;
	}
	noted_marks = 0;
	is_noting = true;
}

void
end_noting_reads(void)
{
	is_noting = false;
}

bool
has_noted_reads(void)
{
	return noted_marks != 0;
}

void
mark_noted_reads(void)
{
	int marks = noted_marks;
	const Actor *agent;
	ListCell *cell;

	noted_marks = 0;
	agent = actor_require();
	if (!can_write())
	{
		if ((marks & ~marks_of(agent)) != 0)
			refuse_statement(
				"Run it in a transaction that may write, on the primary.",
				"the session cannot be given the mark of a table that this reads");
		return;
	}
	for (int i = 0; i < LABEL_COUNT; i++)
		foreach(cell, noted_tables[i])
		{
			Oid table = lfirst_oid(cell);
			NullableDatum arguments[] = {
				nullable_text(agent->session_id),
				nullable_text(bytes_of_cstring(label_names[i])),
				nullable_text(
					bytes_of_cstring(qualified_relation_name(table)))};

			(void) call_workflow("add_mark", lengthof(arguments), arguments);
		}
}

/* AFTER each row whose marks are new. */
PG_FUNCTION_INFO_V1(wicket_note_new_marks);
Datum
wicket_note_new_marks(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	AttrNumber column =
		column_number(RelationGetDescr(data->tg_relation), "marks");
	bool isnull;
	int marks =
		marks_of_array(slot_getattr(data->tg_trigslot, column, &isnull));

	if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		marks ^=
			marks_of_array(slot_getattr(data->tg_newslot, column, &isnull));
	uncommitted_marks |= marks;
	(void) set_config_option(MARKS_SETTING, psprintf("%d", uncommitted_marks),
							 PGC_SUSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
							 ERROR, false);
	return PointerGetDatum(NULL);
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (ends_transaction(event))
		uncommitted_marks = noted_marks = 0;
}

void
session_marks_init(void)
{
	DefineCustomIntVariable(
		MARKS_SETTING,
		"Holds the marks that the transaction has added to sessions.", NULL,
		&leaders_marks, 0, 0, ALL_MARKS, PGC_SUSET,
		GUC_NO_SHOW_ALL | GUC_NO_RESET_ALL | GUC_NOT_IN_SAMPLE |
			GUC_DISALLOW_IN_FILE | GUC_SUPERUSER_ONLY,
		NULL, NULL, NULL);
	cache_register_kind(&labels_kind);
	cache_register_kind(&marks_kind);
	RegisterXactCallback(end_transaction, NULL);
	next_check_hook = ExecutorCheckPerms_hook;
	ExecutorCheckPerms_hook = check_permissions;
	taint_hook = session_is_tainted;
	labels_allow_hook = labels_allow;
}

PG_FUNCTION_INFO_V1(wicket_marks_taint);
Datum
wicket_marks_taint(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(marks_taint(marks_of_array(PG_GETARG_DATUM(0))));
}
