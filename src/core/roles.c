/*
 * roles.c
 *		What the session's database role makes it.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "core/roles.h"

#define ADMIN_ROLE "wicket_admin"
#define HOST_ROLE "wicket_host"

/* The last answer of role_is_admin(), which an operator's scan asks per row. */
static Oid judged_role = InvalidOid;
static bool judged_admin;
static uint64 role_changes = 0;

static bool
has_rights_of(Oid role, const char *granted)
{
	return has_privs_of_role(role, get_role_oid(granted, true));
}

bool
role_is_admin(void)
{
	Oid role = GetOuterUserId();

	/*
	 * ANALYZE, REINDEX and REFRESH run an object owner's code under whoever
	 * started them, autovacuum included. That code must not borrow the
	 * starter's rights, nor hide its owner behind a definer function.
	 */
	if (InSecurityRestrictedOperation() &&
		(InLocalUserIdChange() || !has_rights_of(GetUserId(), ADMIN_ROLE)))
		return false;

	if (role != judged_role)
	{
		uint64 changes_before = role_changes;

		judged_role = InvalidOid;
		judged_admin = has_rights_of(role, ADMIN_ROLE);
		if (role_changes == changes_before)
			judged_role = role;
	}
	return judged_admin;
}

bool
role_is_host(void)
{
	return has_rights_of(GetOuterUserId(), HOST_ROLE);
}

bool
session_can_become_admin(void)
{
	return superuser_arg(GetAuthenticatedUserId()) ||
		   is_member_of_role(GetSessionUserId(),
							 get_role_oid(ADMIN_ROLE, true));
}

static void
roles_changed(Datum arg, int cache_id, uint32 hash)
{
	role_changes++;
	judged_role = InvalidOid;
}

void
roles_init(void)
{
	CacheRegisterSyscacheCallback(AUTHOID, roles_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, roles_changed, (Datum) 0);
}

PG_FUNCTION_INFO_V1(wicket_role_is_host);
Datum
wicket_role_is_host(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(role_is_host());
}
