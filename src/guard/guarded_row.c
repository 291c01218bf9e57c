/*
 * guarded_row.c
 *		The trigger that puts each write to a table before the guard.
 *
 * It fires AFTER the row is stored, so that no default, generated column or
 * BEFORE trigger can change what was decided on.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "core/fmgr_utils.h"
#include "core/objects.h"
#include "guard/guard.h"
#include "guard/row_payload.h"
#include "tables/parallel_restore.h"

bool (*labels_allow_hook)(Oid table) = NULL;

/*
 * In every row, through the table or a partitioned table above it. Like
 * PostgreSQL's own errors, assumes that a policy would hide the row.
 */
static bool
may_select(const TriggerData *data, const char *column)
{
	ListCell *cell;

	foreach(cell, table_and_ancestors(data->tg_relation))
		if (check_enable_rls(lfirst_oid(cell), GetOuterUserId(), true) !=
				RLS_ENABLED &&
			DatumGetBool(DirectFunctionCall3(
				has_schema_privilege_id_id, ObjectIdGetDatum(GetOuterUserId()),
				ObjectIdGetDatum(get_rel_namespace(lfirst_oid(cell))),
				CStringGetTextDatum("USAGE"))) &&
			DatumGetBool(DirectFunctionCall4(has_column_privilege_id_id_name,
											 ObjectIdGetDatum(GetOuterUserId()),
											 ObjectIdGetDatum(lfirst_oid(cell)),
											 CStringGetTextDatum(column),
											 CStringGetTextDatum("SELECT"))))
			return true;
	return false;
}

/* The right to update or delete a row is no right to read it. */
static bool
may_see_payload(const TriggerData *data)
{
	if (TRIGGER_FIRED_BY_INSERT(data->tg_event))
		return true;
	for (int i = 0; i < column_count(data); i++)
		if (!may_select(data, COLUMN_NAME(data, i)))
			return false;
	return labels_allow_hook == NULL ||
		   labels_allow_hook(RelationGetRelid(data->tg_relation));
}

static void
refuse_write(const TriggerData *data, const Request *request,
			 const Decision *decision)
{
	const char *action = data->tg_trigger->tgargs[0];
	Bytes reason = decision->reason.data ? decision->reason
										 : bytes_of_cstring("no reason given");

	if (decision->effect == EFFECT_DENY)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("action \"%s\" is denied: %.*s", action, reason.length,
					   reason.data),
				errtableconstraint(data->tg_relation, "wicket_deny"));
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("action \"%s\" needs approval: %.*s", action, reason.length,
				   reason.data),
			may_see_payload(data)
				? errdetail_internal(
					  "%s", JsonbToCString(NULL, &request->payload->root,
										   (int) VARSIZE(request->payload)))
				: 0,
			errhint("Ask wicket.guard_decide() about this payload, and write "
					"again once it is approved."),
			errtableconstraint(data->tg_relation, "wicket_hold"));
}

PG_FUNCTION_INFO_V1(wicket_guard_write);
Datum
wicket_guard_write(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	TupleDesc columns;
	Request request;
	Decision decision;

	/* Another database's guard has decided on a replicated or restored row. */
	if (IsLogicalWorker() || is_restore_of_child(data))
		return PointerGetDatum(NULL);

	if (TRIGGER_FIRED_BY_TRUNCATE(data->tg_event))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot truncate guarded table \"%s\"",
					   RelationGetRelationName(data->tg_relation)),
				errhint("Use DELETE, or call wicket.unguard_table() first."));
	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		!TRIGGER_FIRED_AFTER(data->tg_event) || data->tg_trigger->tgnargs < 1)
		elog(ERROR, "trigger must be fired after each row, with an action");

	request = guard_request(PURPOSE_WRITE_ROW,
							bytes_of_cstring(data->tg_trigger->tgargs[0]),
							payload_of_write(data, &columns));
	request.columns = columns;
	decision = guard_decide(&request);
	if (!may_go_ahead(&request, decision.effect))
		refuse_write(data, &request, &decision);
	return PointerGetDatum(NULL);
}
