/*
 * sessions.c
 *		An agent acts only in an open session of its own group.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"

#include "agents/sessions.h"
#include "core/actor.h"
#include "core/cache.h"
#include "core/clock.h"
#include "guard/workflow.h"

static const IndexName sessions_by_id = {PUBLIC_SCHEMA, "sessions_pkey"};

static ActorCheckHook next_check_hook;

static bool
load_session_group(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = bytes_to_datum(id);
	Bytes group_id;
	RowScan scan;

	if (!scan_one(&scan, reader, &sessions_by_id, 1, &key))
		return false;
	group_id = scan_bytes(&scan, "agent_group_id");
	if (bytes_are(scan_bytes(&scan, "status"), "active"))
		appendBinaryStringInfo(value, group_id.data, group_id.length);
	appendStringInfoChar(value, '\0');
	scan_end(&scan);
	return true;
}

static const CacheKind session_kind = {"agent_session", load_session_group};

static TimestampTz
check_session(const Actor *actor)
{
	const char *group_id;

	if (actor->kind != ACTOR_AGENT || actor->session_id.data == NULL)
		return next_check_hook(actor);
	group_id = cache_get(&session_kind, actor->session_id);
	if (group_id == NULL ||
		!bytes_equal(bytes_of_cstring(group_id), actor->agent_group_id))
		return NEVER;
	return next_check_hook(actor);
}

void
agent_sessions_init(void)
{
	cache_register_kind(&session_kind);
	next_check_hook = actor_check_hook;
	actor_check_hook = check_session;
}

PG_FUNCTION_INFO_V1(wicket_require_no_remains);
Datum
wicket_require_no_remains(PG_FUNCTION_ARGS)
{
	if (!IsolationUsesXactSnapshot())
		PG_RETURN_VOID();

	push_latest_snapshot();
	if (DatumGetBool(
			call_workflow("session_has_remains", 1, fcinfo->args).value))
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg(
				"could not serialize access due to concurrent use of the session"),
			errhint("Run the transaction again."));
	PopActiveSnapshot();
	PG_RETURN_VOID();
}
