/*
 * authority.c
 *		Who administers what.
 */
#include "postgres.h"

#include "access/authority.h"
#include "access/grants.h"
#include "core/clock.h"

static const UserGrants *
enabled_user(Bytes user_id)
{
	const UserGrants *user;

	cache_refresh();
	user = user_grants(user_id, VIEW_LATEST);
	return user != NULL && !user->standing.is_disabled ? user : NULL;
}

TimestampTz
admin_until(Bytes user_id, Bytes group_id)
{
	const UserGrants *user = enabled_user(user_id);
	GroupGrant grant;

	if (user == NULL)
		return NEVER;
	if (user->standing.is_owner)
		return FOREVER;
	grant = user_group_grant(user, user_id, group_id, VIEW_LATEST);
	return Max(user->standing.global_admin_until, grant.admin_until);
}

bool
administers(Bytes user_id, Bytes group_id)
{
	return is_still_ahead(admin_until(user_id, group_id));
}

PG_FUNCTION_INFO_V1(wicket_admin_until);
Datum
wicket_admin_until(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(admin_until(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1)));
}

PG_FUNCTION_INFO_V1(wicket_administers);
Datum
wicket_administers(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(administers(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1)));
}

static bool
is_owner(Bytes user_id)
{
	const UserGrants *user = enabled_user(user_id);

	return user != NULL && user->standing.is_owner;
}

PG_FUNCTION_INFO_V1(wicket_is_owner);
Datum
wicket_is_owner(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_owner(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_may_grant_role);
Datum
wicket_may_grant_role(PG_FUNCTION_ARGS)
{
	Bytes granter = PG_GETARG_BYTES(0);
	bool is_global = PG_ARGISNULL(1);

	PG_RETURN_BOOL(is_global ? is_owner(granter)
							 : administers(granter, NULL_BYTES));
}

PG_FUNCTION_INFO_V1(wicket_user_is_enabled);
Datum
wicket_user_is_enabled(PG_FUNCTION_ARGS)
{
	cache_refresh();
	PG_RETURN_BOOL(user_is_enabled(PG_GETARG_BYTES(0)));
}
