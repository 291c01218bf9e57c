/*
 * decide.c
 *		Who may reach which agent group.
 */
#include "postgres.h"

#include "access/xact.h"

#include "access/decide.h"
#include "core/actor.h"
#include "core/clock.h"

static const char *const reason_names[] = {
	[ACCESS_UNKNOWN_USER] = "unknown_user",
	[ACCESS_USER_DISABLED] = "user_disabled",
	[ACCESS_UNKNOWN_AGENT_GROUP] = "unknown_agent_group",
	[ACCESS_NOT_MEMBER] = "not_member",
	[ACCESS_OWNER] = "owner",
	[ACCESS_GLOBAL_ADMIN] = "global_admin",
	[ACCESS_ADMIN_OF_GROUP] = "admin_of_group",
	[ACCESS_MEMBER] = "member",
};

/* The bound user's entries, so that a scan looks them up once. */
static struct
{
	uint64 generation;
	const UserGrants *latest;
	const UserGrants *at_snapshot;
	TimestampTz global_until;
} bound_user;

const char *
access_reason_name(AccessReason reason)
{
	return reason_names[reason];
}

bool
reaches_every_group(const Standing *user)
{
	return is_still_ahead(global_until(user));
}

/*
 * A grant in a group proves that the group exists, and without one the answer
 * is no either way. So ACCESS_NOT_MEMBER here covers an unknown group too.
 */
static pg_attribute_always_inline AccessReason
judge(const Standing *user, GroupGrant grant, Bytes group_id, View view)
{
	if (user->is_disabled)
		return ACCESS_USER_DISABLED;
	if (reaches_every_group(user))
	{
		if (!group_exists(group_id, view))
			return ACCESS_UNKNOWN_AGENT_GROUP;
		return user->is_owner ? ACCESS_OWNER : ACCESS_GLOBAL_ADMIN;
	}
	if (is_still_ahead(grant.admin_until))
		return ACCESS_ADMIN_OF_GROUP;
	return is_still_ahead(grant.member_until) ? ACCESS_MEMBER
											  : ACCESS_NOT_MEMBER;
}

static pg_attribute_always_inline AccessReason
decide(const UserGrants *user, Bytes user_id, Bytes group_id, View view)
{
	if (user == NULL)
		return ACCESS_UNKNOWN_USER;
	return judge(&user->standing,
				 user->standing.is_owner
					 ? NO_GRANT
					 : user_group_grant(user, user_id, group_id, view),
				 group_id, view);
}

AccessReason
access_of_grantee(const Grantee *user, Bytes group_id)
{
	cache_refresh();
	return judge(&user->standing, user->grant, group_id, VIEW_LATEST);
}

static inline AccessReason
decide_now(Bytes user_id, Bytes group_id)
{
	cache_refresh();
	return decide(user_grants(user_id, VIEW_LATEST), user_id, group_id,
				  VIEW_LATEST);
}

AccessReason
access_explain(Bytes user_id, Bytes group_id)
{
	AccessReason reason = decide_now(user_id, group_id);

	if (reason == ACCESS_NOT_MEMBER && !group_exists(group_id, VIEW_LATEST))
		return ACCESS_UNKNOWN_AGENT_GROUP;
	return reason;
}

List *
candidate_groups(Bytes user_id)
{
	const UserGrants *user;

	cache_refresh();
	user = user_grants(user_id, VIEW_LATEST);
	if (user == NULL)
		return NIL;
	return reaches_every_group(&user->standing)
			   ? all_groups()
			   : groups_granted_to(user, user_id);
}

static TimestampTz
enabled_and_global_until(const UserGrants *user)
{
	return user == NULL || user->standing.is_disabled
			   ? NEVER
			   : global_until(&user->standing);
}

static pg_noinline void
look_up_bound_user(const Actor *actor)
{
	bound_user.latest = user_grants(actor->user_id, VIEW_LATEST);
	bound_user.at_snapshot = user_grants(actor->user_id, VIEW_AT_SNAPSHOT);
	bound_user.global_until =
		Min(enabled_and_global_until(bound_user.latest),
			enabled_and_global_until(bound_user.at_snapshot));
	if (bound_user.global_until != NEVER)
	{
		TimestampTz valid_until = actor_valid_until(actor);

		bound_user.global_until = Min(bound_user.global_until, valid_until);
	}
	bound_user.generation = cache_generation;
}

TimestampTz
judged_actor_global_until(void)
{
	return bound_user.generation == cache_generation ? bound_user.global_until
													 : NEVER;
}

static inline bool
bound_user_can_access(const Actor *actor, Bytes group_id)
{
	Bytes user_id = actor->user_id;

	if (unlikely(bound_user.generation != cache_generation))
		look_up_bound_user(actor);

	if (!access_allows(
			decide(bound_user.latest, user_id, group_id, VIEW_LATEST)))
		return false;

	/* A snapshot's rows are never shown on the strength of a newer grant. */
	return !IsolationUsesXactSnapshot() ||
		   access_allows(decide(bound_user.at_snapshot, user_id, group_id,
								VIEW_AT_SNAPSHOT));
}

bool
current_actor_can_access(Bytes group_id)
{
	const Actor *actor = actor_require();

	switch (actor->kind)
	{
		case ACTOR_OPERATOR:
			return true;
		case ACTOR_USER:
			return bound_user_can_access(actor, group_id);
		case ACTOR_AGENT:
			return bytes_equal(group_id, actor->agent_group_id) &&
				   (!IsolationUsesXactSnapshot() ||
					group_exists(group_id, VIEW_AT_SNAPSHOT));
		default:
			return false;
	}
}

PG_FUNCTION_INFO_V1(wicket_can_access);
Datum
wicket_can_access(PG_FUNCTION_ARGS)
{
	Bytes user_id = PG_GETARG_BYTES(0);
	Bytes group_id = PG_GETARG_BYTES(1);

	PG_RETURN_BOOL(access_allows(decide_now(user_id, group_id)));
}
