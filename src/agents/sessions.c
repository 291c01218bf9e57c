/*
 * sessions.c
 *		An agent acts only in a session of its own group.
 */
#include "postgres.h"

#include "agents/sessions.h"
#include "core/actor.h"
#include "core/cache.h"
#include "core/clock.h"

static const IndexName sessions_by_id = {PUBLIC_SCHEMA, "sessions_pkey"};

/* The value is the group's id, terminated. */
static bool
load_session_group(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = bytes_to_datum(id);
	RowScan scan;

	scan_begin(&scan, reader, &sessions_by_id, 1, &key);
	if (scan_next(&scan))
	{
		Bytes group_id = scan_bytes(&scan, "agent_group_id");

		appendBinaryStringInfo(value, group_id.data, group_id.length);
		appendStringInfoChar(value, '\0');
	}
	scan_end(&scan);
	return value->len > 0;
}

static const CacheKind session_kind = {"agent_session", load_session_group};

static TimestampTz
check_session(const Actor *actor)
{
	const char *group_id;

	if (actor->session_id.data == NULL)
		return FOREVER;
	group_id = cache_get(&session_kind, actor->session_id);
	if (group_id == NULL ||
		!bytes_equal(bytes_of_cstring(group_id), actor->agent_group_id))
		return NEVER;
	return FOREVER;
}

void
agent_sessions_init(void)
{
	cache_register_kind(&session_kind);
	actor_add_check(ACTOR_AGENT, check_session);
}
