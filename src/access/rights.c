/*
 * rights.c
 *		Does this actor hold this permission in this group?
 *
 * permission_until() is the one place that answers: an actor's own rights,
 * within those that were delegated to it. Policies, workflows, approvals and
 * lists all come to it, or for a mere user to its first half, own_until(). The
 * answer is a time, so that a caller can both compare it with the clock and
 * bound a new grant by it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "access/rights.h"
#include "core/actor.h"
#include "core/clock.h"
#include "core/token_limits.h"

#define OWN_GROUP_PERMISSIONS (PERMISSION_READ | PERMISSION_WRITE)
#define AGENT_PERMISSIONS (OWN_GROUP_PERMISSIONS | PERMISSION_CUSTOM)

typedef TimestampTz (*RightUntil)(const Actor *actor,
								  const Permission *permission,
								  const Ancestry *ancestry, View view);

typedef struct BestReason
{
	const Permission *permission;
	AccessReason reason;
} BestReason;

const Grantee *
grants_of_actor(const Actor *actor, View view)
{
	if (actor->kind == ACTOR_USER)
		return user_grants(actor->user_id, view);
	return actor->kind == ACTOR_AGENT
			   ? agent_grants(actor->agent_group_id, view)
			   : NULL;
}

/* Takes the actor's grants_of_actor(). Inlined, it needs no Actor in memory. */
static pg_attribute_always_inline TimestampTz
own_until(const Actor *actor, const Grantee *grants,
		  const Permission *permission, const Ancestry *ancestry, View view)
{
	switch (actor->kind)
	{
		case ACTOR_OPERATOR:
			return permission->bit != PERMISSION_INVALID ? FOREVER : NEVER;
		case ACTOR_HOST:
			return permission->bit == PERMISSION_MANAGE && ancestry->depth > 0
					   ? FOREVER
					   : NEVER;
		case ACTOR_AGENT:
			if ((permission->bit & AGENT_PERMISSIONS) == 0)
				return NEVER;
			if ((permission->bit & OWN_GROUP_PERMISSIONS) != 0 &&
				ancestry->depth > 0 &&
				bytes_equal(ancestry->groups[0].name, actor->agent_group_id))
				return FOREVER;
			break;
		default:
			break;
	}
	return granted_until(grants, permission, ancestry, view);
}

bool
limits_allow(const Actor *actor, const Permission *permission,
			 const Ancestry *ancestry)
{
	return actor->limits.data == NULL ||
		   (limits_allow_permission(actor, permission_name(permission)) &&
			limits_allow_group(actor, ancestry->groups, ancestry->depth));
}

/* Applies the rights of an agent's user. */
static inline TimestampTz
user_until(const Actor *actor, const Permission *permission,
		   const Ancestry *ancestry, View view)
{
	if (actor->kind != ACTOR_AGENT || actor->user_id.data == NULL ||
		keeps_own_rights(actor))
		return FOREVER;
	return own_until(USER_ACTOR(actor->user_id),
					 user_grants(actor->user_id, view), permission, ancestry,
					 view);
}

/* Applies those, and the limits of the actor's token. */
static inline TimestampTz
delegated_until(const Actor *actor, const Permission *permission,
				const Ancestry *ancestry, View view)
{
	return limits_allow(actor, permission, ancestry)
			   ? user_until(actor, permission, ancestry, view)
			   : NEVER;
}

TimestampTz
permission_until(const Actor *actor, const Permission *permission,
				 const Ancestry *ancestry, View view)
{
	TimestampTz own = own_until(actor, grants_of_actor(actor, view), permission,
								ancestry, view);
	TimestampTz delegated =
		own == NEVER ? NEVER
					 : delegated_until(actor, permission, ancestry, view);

	return Min(own, delegated);
}

/* Does one of the functions above allow it now, by the latest grants? */
static pg_attribute_always_inline bool
allows_now(RightUntil right_until, const Actor *actor,
		   const Permission *permission, Bytes group_id)
{
	Ancestry ancestry;
	TimestampTz until;

	cache_refresh();
	do
	{
		(void) group_ancestry(group_id, VIEW_LATEST, &ancestry);
		until = right_until(actor, permission, &ancestry, VIEW_LATEST);
	} while (cache_needs_retry());
	return is_in_future(until);
}

bool
holds(const Actor *actor, const Permission *permission, Bytes group_id)
{
	return allows_now(permission_until, actor, permission, group_id);
}

/*
 * A question about a user has no token to limit it, so nothing is delegated.
 * Sets the ancestry too, which is valid until the cache is next refreshed.
 */
static inline bool
user_can(Bytes user_id, const Permission *permission, Bytes group_id,
		 Ancestry *ancestry)
{
	TimestampTz until;

	cache_refresh();
	do
	{
		/* First, since more reads wait on this one than on the group. */
		const Grantee *user = user_grants(user_id, VIEW_LATEST);

		until = group_ancestry(group_id, VIEW_LATEST, ancestry)
					? own_until(USER_ACTOR(user_id), user, permission, ancestry,
								VIEW_LATEST)
					: NEVER;
	} while (cache_needs_retry());
	return is_in_future(until);
}

static bool
improve_reason(const HeldGrant *grant, void *arg)
{
	BestReason *best = arg;

	if (role_has(grant->role, best->permission) && is_in_future(grant->until))
		best->reason =
			Max(best->reason,
				reason_of_grant(grant->role, grant->group_id.length == 0));
	return false;
}

AccessReason
explain_access(Bytes user_id, Bytes group_id, const Permission *permission)
{
	BestReason best = {permission, ACCESS_ROLE};
	Ancestry ancestry;
	bool is_allowed = user_can(user_id, permission, group_id, &ancestry);
	const Grantee *user = user_grants(user_id, VIEW_LATEST);

	if (user == NULL)
		return ACCESS_UNKNOWN_USER;
	if (user->is_disabled)
		return ACCESS_USER_DISABLED;
	if (ancestry.depth == 0)
		return ACCESS_UNKNOWN_AGENT_GROUP;
	if (!is_allowed)
		return ACCESS_NOT_MEMBER;
	report_grants(user, &ancestry, VIEW_LATEST, improve_reason, &best);
	return best.reason;
}

/* Reads argument 0, a wicket.actor. */
static const Actor *
actor_argument(FunctionCallInfo fcinfo)
{
	Actor *actor = palloc0(sizeof(Actor));

	if (!PG_ARGISNULL(0))
		actor_from_datum(PG_GETARG_DATUM(0), actor);
	return actor_as_bound(actor);
}

/* Arguments: the user, the group and the permission. */
PG_FUNCTION_INFO_V1(wicket_user_can);
Datum
wicket_user_can(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(2));
	Ancestry ancestry;

	PG_RETURN_BOOL(user_can(PG_GETARG_BYTES(0), &permission, PG_GETARG_BYTES(1),
							&ancestry));
}

/* Arguments: the actor, the permission and the group. */
PG_FUNCTION_INFO_V1(wicket_actor_holds);
Datum
wicket_actor_holds(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(1));

	PG_RETURN_BOOL(
		holds(actor_argument(fcinfo), &permission, PG_GETARG_BYTES(2)));
}

/* Arguments: the permission and the group. */
PG_FUNCTION_INFO_V1(wicket_delegation_allows);
Datum
wicket_delegation_allows(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(0));

	PG_RETURN_BOOL(allows_now(delegated_until, actor_current(), &permission,
							  PG_GETARG_BYTES(1)));
}

/* Arguments: the permission and the group. */
PG_FUNCTION_INFO_V1(wicket_user_allows);
Datum
wicket_user_allows(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(0));

	PG_RETURN_BOOL(allows_now(user_until, actor_current(), &permission,
							  PG_GETARG_BYTES(1)));
}

/* Arguments: the limits and the group. */
PG_FUNCTION_INFO_V1(wicket_limits_cover_group);
Datum
wicket_limits_cover_group(PG_FUNCTION_ARGS)
{
	Actor actor = {.limits = limits_of_datum(fcinfo->args[0])};
	Bytes group_id = PG_GETARG_BYTES(1);
	Ancestry ancestry;

	cache_refresh();
	if (!group_ancestry(group_id, VIEW_LATEST, &ancestry))
		ancestry = (Ancestry){1, {name_key(group_id)}};
	PG_RETURN_BOOL(limits_allow_group(&actor, ancestry.groups, ancestry.depth));
}

/*
 * The host holds "manage" only in groups, so that it grants no global role. Yet
 * it stands above them all, as a global manager does, to run the users and the
 * organisations.
 */
static bool
manages(const Actor *actor, Bytes group_id)
{
	return actor->kind == ACTOR_HOST ||
		   holds(actor, BUILT_IN_PERMISSION(PERMISSION_MANAGE), group_id);
}

/* Arguments: the actor and the group. */
PG_FUNCTION_INFO_V1(wicket_actor_manages);
Datum
wicket_actor_manages(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(manages(actor_argument(fcinfo), PG_GETARG_BYTES(1)));
}

/* Arguments: the group, or none for every one. */
PG_FUNCTION_INFO_V1(wicket_may_manage);
Datum
wicket_may_manage(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(manages(actor_current(),
						   PG_NARGS() > 0 ? PG_GETARG_BYTES(0) : NULL_BYTES));
}

PG_FUNCTION_INFO_V1(wicket_holds_globally);
Datum
wicket_holds_globally(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(0));

	PG_RETURN_BOOL(holds(actor_current(), &permission, NULL_BYTES));
}

/*
 * Granting "manage" takes "manage" in the parent group, or
 * PERMISSION_APPOINT_PEERS in this one.
 */
static TimestampTz
may_appoint_until(const Actor *actor, const Ancestry *ancestry)
{
	TimestampTz until =
		permission_until(actor, BUILT_IN_PERMISSION(PERMISSION_APPOINT_PEERS),
						 ancestry, VIEW_LATEST);
	TimestampTz until_above;
	Ancestry above = {ancestry->depth - 1};

	if (ancestry->depth == 0)
		return until;
	memcpy(above.groups, ancestry->groups + 1, above.depth * sizeof(NameKey));
	until_above = permission_until(
		actor, BUILT_IN_PERMISSION(PERMISSION_MANAGE), &above, VIEW_LATEST);
	return Max(until, until_above);
}

static TimestampTz
may_grant_until(const Actor *actor, const List *permissions, Bytes group_id)
{
	TimestampTz until;
	Ancestry ancestry;
	ListCell *cell;

	/*
	 * The host may grant roles that it does not hold, and so needs no access
	 * to protected rows.
	 */
	if (actor->kind == ACTOR_HOST)
		return group_id.data != NULL ? FOREVER : NEVER;

	(void) group_ancestry(group_id, VIEW_LATEST, &ancestry);
	until = permission_until(actor, BUILT_IN_PERMISSION(PERMISSION_MANAGE),
							 &ancestry, VIEW_LATEST);
	foreach(cell, permissions)
	{
		const Permission *permission = lfirst(cell);
		TimestampTz held_until =
			permission->bit == PERMISSION_MANAGE
				? may_appoint_until(actor, &ancestry)
				: permission_until(actor, permission, &ancestry, VIEW_LATEST);

		until = Min(until, held_until);
	}
	return until;
}

/*
 * Arguments: the actor, the permissions, of which NULL is none, and the group.
 */
PG_FUNCTION_INFO_V1(wicket_may_grant_until);
Datum
wicket_may_grant_until(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_argument(fcinfo);
	List *permissions =
		PG_ARGISNULL(1) ? NIL : permissions_of_array(PG_GETARG_DATUM(1));
	Bytes group_id = PG_GETARG_BYTES(2);
	TimestampTz until;

	cache_refresh();
	do
		until = may_grant_until(actor, permissions, group_id);
	while (cache_needs_retry());
	PG_RETURN_TIMESTAMPTZ(until);
}

PG_FUNCTION_INFO_V1(wicket_user_is_enabled);
Datum
wicket_user_is_enabled(PG_FUNCTION_ARGS)
{
	cache_refresh();
	PG_RETURN_BOOL(user_is_enabled(PG_GETARG_BYTES(0), VIEW_LATEST));
}

PG_FUNCTION_INFO_V1(wicket_group_ancestry);
Datum
wicket_group_ancestry(PG_FUNCTION_ARGS)
{
	Bytes group_id = PG_GETARG_BYTES(0);
	Datum ids[MAX_TREE_DEPTH];
	Ancestry ancestry;

	cache_refresh();
	do
		(void) group_ancestry(group_id, VIEW_LATEST, &ancestry);
	while (cache_needs_retry());

	for (int i = 0; i < ancestry.depth; i++)
		ids[i] = bytes_to_datum(ancestry.groups[i].name);
	PG_RETURN_ARRAYTYPE_P(
		construct_array(ids, ancestry.depth, TEXTOID, -1, false, TYPALIGN_INT));
}

PG_FUNCTION_INFO_V1(wicket_organisation_of);
Datum
wicket_organisation_of(PG_FUNCTION_ARGS)
{
	Bytes organisation;

	cache_refresh();
	organisation = organisation_of(PG_GETARG_BYTES(0));
	if (organisation.data == NULL)
		PG_RETURN_NULL();
	return bytes_to_datum(organisation);
}
