/*
 * roles.c
 *		Whether the session's database role is the operator's, a host's or a
 *		client's.
 */
#include "postgres.h"

#include "catalog/pg_parameter_acl.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "core/roles.h"

bool in_sandbox = false;

/* The last answer of is_admin(), which an operator's scan asks per row. */
static Oid cached_role = InvalidOid;
static bool cached_is_admin;
static uint64 role_changes = 0;

static bool
has_rights_of(Oid role, const void *granted)
{
	return has_privs_of_role(role, get_role_oid(granted, true));
}

static bool
is_admin(Oid role, const void *unused)
{
	if (role != cached_role)
	{
		uint64 changes_before = role_changes;

		cached_role = InvalidOid;
		cached_is_admin = has_rights_of(role, ADMIN_ROLE);
		if (role_changes == changes_before)
			cached_role = role;
	}
	return cached_is_admin;
}

/*
 * ANALYZE, REINDEX and REFRESH run an object owner's code under whoever
 * started them, autovacuum included. That code must not borrow the starter's
 * rights, nor hide its owner behind a definer function.
 */
bool
role_passes(RoleTest test, const void *argument)
{
	if (InSecurityRestrictedOperation() &&
		(InLocalUserIdChange() || !test(GetUserId(), argument)))
		return false;
	return test(GetOuterUserId(), argument);
}

bool
role_is_admin(void)
{
	return role_passes(is_admin, NULL);
}

/* The operator chose an action's function, so that one may borrow. */
bool
role_is_host(void)
{
	return in_sandbox ? has_rights_of(GetOuterUserId(), HOST_ROLE)
					  : role_passes(has_rights_of, HOST_ROLE);
}

bool
is_client(Oid role)
{
	return !has_rights_of(role, HOST_ROLE) &&
		   is_member_of_role(role, get_role_oid(CLIENT_ROLE, true));
}

/*
 * pg_parameter_aclcheck() would miss a role that is reached only by SET ROLE.
 */
static bool
can_get_right_on_setting(Oid role, const char *setting)
{
	HeapTuple tuple =
		SearchSysCache1(PARAMETERACLNAME, CStringGetTextDatum(setting));
	bool found = false;
	bool isnull;
	Datum datum;

	if (!HeapTupleIsValid(tuple))
		return false;
	datum = SysCacheGetAttr(PARAMETERACLNAME, tuple,
							Anum_pg_parameter_acl_paracl, &isnull);
	if (!isnull)
	{
		Acl *acl = DatumGetAclP(datum);

		for (int i = 0; i < ACL_NUM(acl) && !found; i++)
			found = ACL_DAT(acl)[i].ai_grantee == ACL_ID_PUBLIC ||
					is_member_of_role_nosuper(role, ACL_DAT(acl)[i].ai_grantee);
	}
	ReleaseSysCache(tuple);
	return found;
}

const char *
role_unsafe_right(Oid role)
{
	/*
	 * The first reads pg_statistic and TOAST tables; the others lock any
	 * table.
	 */
	static const char *const unsafe_roles[] = {
		"pg_read_all_data", "pg_write_all_data", "pg_maintain"};

	for (size_t i = 0; i < lengthof(unsafe_roles); i++)
		if (is_member_of_role_nosuper(role,
									  get_role_oid(unsafe_roles[i], true)))
			return psprintf("membership in %s", unsafe_roles[i]);
	if (can_get_right_on_setting(role, "session_replication_role"))
		return "the right to set session_replication_role";
	return NULL;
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
	cached_role = InvalidOid;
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

PG_FUNCTION_INFO_V1(wicket_is_client);
Datum
wicket_is_client(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_client(PG_GETARG_OID(0)));
}

PG_FUNCTION_INFO_V1(wicket_unsafe_right);
Datum
wicket_unsafe_right(PG_FUNCTION_ARGS)
{
	const char *right = role_unsafe_right(PG_GETARG_OID(0));

	if (right == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(right));
}
