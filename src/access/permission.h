/*
 * permission.h
 *		Permissions, and the roles that are sets of them.
 */
#ifndef WICKET_PERMISSION_H
#define WICKET_PERMISSION_H

#include "core/cache.h"
#include "core/ids.h"

typedef enum PermissionBit
{
	PERMISSION_INVALID = 0, /* no role has it */
	PERMISSION_READ = 1 << 0,
	PERMISSION_WRITE = 1 << 1,
	PERMISSION_APPROVE = 1 << 2,
	PERMISSION_MANAGE = 1 << 3,
	PERMISSION_AUDIT = 1 << 4,
	PERMISSION_CUSTOM = 1 << 5, /* one of the application's; in a role, all */

	/*
	 * May grant "manage" in the group where it is held. It has no name in SQL,
	 * so no custom role can have it.
	 */
	PERMISSION_APPOINT_PEERS = 1 << 6
} PermissionBit;

typedef struct Permission
{
	PermissionBit bit;
	NameKey name; /* of a custom one; without a name, it stands for them all */
} Permission;

#define BUILT_IN_PERMISSION(bit) (&(const Permission){bit})

/*
 * Those from ACCESS_ROLE on allow, and a later one is the better explanation.
 */
typedef enum AccessReason
{
	ACCESS_UNKNOWN_USER,
	ACCESS_USER_DISABLED,
	ACCESS_UNKNOWN_AGENT_GROUP,
	ACCESS_NOT_MEMBER,
	ACCESS_ROLE,
	ACCESS_MEMBER,
	ACCESS_ADMIN_OF_GROUP,
	ACCESS_GLOBAL_ADMIN,
	ACCESS_OWNER
} AccessReason;

typedef struct Role
{
	char name[MAX_ID_BYTES + 1];
	uint8 permissions;
	AccessReason reason_in_group;
	AccessReason reason_if_global;
	NameMapOffset custom_permissions; /* zero in a built-in role */
} Role;

/* Names a role in a cache entry. A built-in role needs only the first field. */
typedef struct RoleRef
{
	uint8 built_in; /* an index into built_in_roles, or CUSTOM_ROLE */
	pg_uuid_t id;
} RoleRef;

#define CUSTOM_ROLE PG_UINT8_MAX

extern const Role built_in_roles[];

extern void permission_init(void);

/* Ignores case and surrounding space. The result may point into the name. */
extern Permission permission_named(Bytes name);

/* Appointing peers counts as "manage". NULL for all of the application's. */
extern Bytes permission_name(const Permission *permission);

/* The permissions that a text[] from wicket_private.permissions_of() names. */
extern List *permissions_of_array(Datum array);

/*
 * The role in the scan's current row. Memberships have no role column, and are
 * always "member".
 */
extern RoleRef role_of_row(RowScan *scan, bool is_membership);

/* Exported only for role_get(). */
extern const Role *custom_role(const pg_uuid_t *id, View view);

/* Needs a refreshed cache. A role that is gone has no permissions. */
static inline const Role *
role_get(const RoleRef *role, View view)
{
	return role->built_in == CUSTOM_ROLE ? custom_role(&role->id, view)
										 : &built_in_roles[role->built_in];
}

static inline bool
role_has(const Role *role, const Permission *permission)
{
	return (role->permissions & permission->bit) != 0 ||
		   (permission->name.name.data != NULL &&
			role->custom_permissions != 0 &&
			name_map_has(role, role->custom_permissions, permission->name));
}

static inline bool
access_allows(AccessReason reason)
{
	return reason >= ACCESS_ROLE;
}

extern const char *access_reason_name(AccessReason reason);

#endif
