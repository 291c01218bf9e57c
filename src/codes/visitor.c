/*
 * visitor.c
 *		Visitor sessions, and whether one is still running.
 *
 * Nothing that ends many sessions has to find them, so none can slip by while
 * it is being opened. A session records its code's generation and its owner's
 * epoch as it saw them. Rotating, switching off and disabling increment those
 * counters, under a row lock, and every check compares. Whether a switch-off
 * ends a session depends on frozen facts alone, so no later change revives it.
 * Blocking a member is final, so it needs no counter.
 */
#include "postgres.h"

#include "codes/code.h"
#include "codes/columns.h"
#include "codes/frozen_role.h"
#include "codes/owner.h"
#include "codes/visitor.h"
#include "core/actor.h"
#include "core/clock.h"
#include "core/token.h"

typedef struct Session
{
	pg_uuid_t snapshot_id;
	pg_uuid_t member_id; /* if it has a code */
	TimestampTz ends_at;
	int64 owner_epoch;
	int64 code_generation;
} Session;

static ActorCheckHook next_check_hook;

static const IndexName sessions = {PRIVATE_SCHEMA, "visitor_sessions_pkey"};
static const IndexName members = {PUBLIC_SCHEMA, "code_members_pkey"};

static bool
load_session(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = PointerGetDatum(id.data);
	Session session = {0};
	RowScan scan;
	bool is_intact;

	if (!scan_one(&scan, reader, &sessions, 1, &key))
		return false;
	is_intact = DatumGetBool(scan_value(&scan, "is_intact")) &&
				column_uuid(&scan, "snapshot_id", &session.snapshot_id);
	session.ends_at = scan_expiry(&scan, "ends_at");
	session.owner_epoch = DatumGetInt64(scan_value(&scan, "owner_epoch"));
	if (column_uuid(&scan, "member_id", &session.member_id))
		session.code_generation =
			DatumGetInt64(scan_value(&scan, "code_generation"));
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &session, sizeof(session));
	return is_intact;
}

static const CacheKind session_kind = {"visitor_session", load_session};

static bool
load_blocked_member(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = PointerGetDatum(id.data);
	RowScan scan;
	bool is_blocked;

	if (!scan_one(&scan, reader, &members, 1, &key))
		return false;
	is_blocked = !scan_is_null(&scan, "blocked_at");
	scan_end(&scan);
	return is_blocked;
}

static const CacheKind blocked_kind = {"blocked_member", load_blocked_member};

static const Session *
session_of(const Actor *actor)
{
	pg_uuid_t id;

	if (actor->kind != ACTOR_VISITOR || !parse_uuid(actor->session_id, &id))
		return NULL;
	return cache_get(&session_kind, BYTES_OF(id));
}

static bool
lost_a_capability(const Session *session, const Owner *owner)
{
	const NameMap *switch_offs = name_map_at(owner, owner->switch_offs);
	const FrozenRole *role = frozen_role(&session->snapshot_id);
	const NameEntry *entry = NULL;

	if (role == NULL)
		return true;
	while ((entry = name_map_next(switch_offs, entry)) != NULL)
	{
		const SwitchOff *off = (const SwitchOff *) entry_value(entry).data;

		if (off->epoch > session->owner_epoch &&
			!name_map_has(role, role->denials, entry_key(entry)) &&
			(off->epoch_while_always > session->owner_epoch ||
			 name_map_has(role, role->grants, entry_key(entry))))
			return true;
	}
	return false;
}

static TimestampTz
check_visitor(const Actor *actor)
{
	const Session *session = session_of(actor);
	const Owner *owner = enabled_owner(actor->owner_id);
	const Code *code;

	if (session == NULL || owner == NULL ||
		session->owner_epoch < owner->oldest_live_epoch ||
		(session->owner_epoch != owner->epoch &&
		 lost_a_capability(session, owner)))
		return NEVER;
	if (actor->code_id.data == NULL)
		return session->ends_at;

	code = active_code(actor->code_id);
	if (code == NULL || code->generation != session->code_generation ||
		cache_get(&blocked_kind, BYTES_OF(session->member_id)) != NULL)
		return NEVER;
	return Min(session->ends_at, code->active_until);
}

static TimestampTz
check_actor(const Actor *actor)
{
	return actor->kind == ACTOR_VISITOR ? check_visitor(actor)
										: next_check_hook(actor);
}

void
visitor_init(void)
{
	owner_init();
	frozen_role_init();
	code_init();
	cache_register_kind(&session_kind);
	cache_register_kind(&blocked_kind);
	next_check_hook = actor_check_hook;
	actor_check_hook = check_actor;
}

const pg_uuid_t *
visitor_snapshot_id(const Actor *actor)
{
	const Session *session = session_of(actor);

	return session != NULL ? &session->snapshot_id : NULL;
}

PG_FUNCTION_INFO_V1(wicket_live_visit_id);
Datum
wicket_live_visit_id(PG_FUNCTION_ARGS)
{
	const Actor *actor = token_actor(PG_GETARG_BYTES(0));

	if (actor->kind != ACTOR_VISITOR || !is_in_future(actor_valid_until(actor)))
		PG_RETURN_NULL();
	return bytes_to_datum(actor->session_id);
}
