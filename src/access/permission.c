/*
 * permission.c
 *		Permissions, and the roles that are sets of them.
 *
 * This is the only file that knows what a built-in role may do.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "access/permission.h"
#include "core/blank.h"

/* In a list of permissions, stands for every custom permission. */
#define ALL_CUSTOM_PERMISSIONS "*"

#define ADMIN_PERMISSIONS \
	(PERMISSION_READ | PERMISSION_WRITE | PERMISSION_APPROVE | \
	 PERMISSION_MANAGE | PERMISSION_CUSTOM)
#define EVERY_PERMISSION \
	(ADMIN_PERMISSIONS | PERMISSION_AUDIT | PERMISSION_APPOINT_PEERS)

#define MEMBER_ROLE 0

const Role built_in_roles[] = {
	[MEMBER_ROLE] = {"member", PERMISSION_READ | PERMISSION_WRITE,
					 ACCESS_MEMBER, ACCESS_MEMBER},
	{"owner", EVERY_PERMISSION, ACCESS_OWNER, ACCESS_OWNER},
	{"org_admin", EVERY_PERMISSION, ACCESS_ROLE, ACCESS_ROLE},
	{"admin", ADMIN_PERMISSIONS, ACCESS_ADMIN_OF_GROUP, ACCESS_GLOBAL_ADMIN},
	{"viewer", PERMISSION_READ, ACCESS_ROLE, ACCESS_ROLE},
	{"auditor", PERMISSION_AUDIT, ACCESS_ROLE, ACCESS_ROLE},
};

static const Role empty_role = {"", 0, ACCESS_ROLE, ACCESS_ROLE};

#define NAMED(name, bit) \
	{ \
		{name, sizeof(name) - 1}, bit \
	}

static const struct
{
	Bytes name;
	PermissionBit bit;
} built_in_permissions[] = {
	NAMED("read", PERMISSION_READ),		  NAMED("write", PERMISSION_WRITE),
	NAMED("approve", PERMISSION_APPROVE), NAMED("manage", PERMISSION_MANAGE),
	NAMED("audit", PERMISSION_AUDIT),
};

static const char *const reason_names[] = {
	[ACCESS_UNKNOWN_USER] = "unknown_user",
	[ACCESS_USER_DISABLED] = "user_disabled",
	[ACCESS_UNKNOWN_AGENT_GROUP] = "unknown_agent_group",
	[ACCESS_NOT_MEMBER] = "not_member",
	[ACCESS_ROLE] = "role",
	[ACCESS_MEMBER] = "member",
	[ACCESS_ADMIN_OF_GROUP] = "admin_of_group",
	[ACCESS_GLOBAL_ADMIN] = "global_admin",
	[ACCESS_OWNER] = "owner",
};

static const IndexName definitions_by_id = {PUBLIC_SCHEMA,
											"role_definitions_pkey"};

const char *
access_reason_name(AccessReason reason)
{
	return reason_names[reason];
}

static inline PermissionBit
bit_named(Bytes name)
{
	for (size_t i = 0; i < lengthof(built_in_permissions); i++)
		if (bytes_equal(name, built_in_permissions[i].name))
			return built_in_permissions[i].bit;
	return PERMISSION_CUSTOM;
}

Permission
permission_named(Bytes name)
{
	Permission permission = {bit_named(name)};

	if (likely(permission.bit != PERMISSION_CUSTOM))
		return permission;

	name = fold_name(name);
	if (!is_permission_name(name))
		return (Permission){PERMISSION_INVALID};
	permission.bit = bit_named(name);
	if (permission.bit == PERMISSION_CUSTOM)
		permission.name = name_key(name);
	return permission;
}

Bytes
permission_name(const Permission *permission)
{
	PermissionBit bit = permission->bit == PERMISSION_APPOINT_PEERS
							? PERMISSION_MANAGE
							: permission->bit;

	for (size_t i = 0; i < lengthof(built_in_permissions); i++)
		if (built_in_permissions[i].bit == bit)
			return built_in_permissions[i].name;
	return permission->name.name;
}

List *
permissions_of_array(Datum array)
{
	List *permissions = NIL;
	Datum *names;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false,
					  TYPALIGN_INT, &names, NULL, &count);
	for (int i = 0; i < count; i++)
	{
		Permission *permission = palloc(sizeof(Permission));
		Bytes name = bytes_of_datum(names[i]);

		*permission = bytes_are(name, ALL_CUSTOM_PERMISSIONS)
						  ? (Permission){PERMISSION_CUSTOM}
						  : permission_named(name);
		permissions = lappend(permissions, permission);
	}
	return permissions;
}

/* With no id and no built-in name, it is a custom role that is gone. */
static RoleRef
role_named(Bytes name, NullableDatum id)
{
	RoleRef role = {CUSTOM_ROLE};

	if (!id.isnull)
		role.id = *DatumGetUUIDP(id.value);
	else
		for (size_t i = 0; i < lengthof(built_in_roles); i++)
			if (bytes_are(name, built_in_roles[i].name))
				role.built_in = i;
	return role;
}

RoleRef
role_of_row(RowScan *scan, bool is_membership)
{
	NullableDatum id;

	if (is_membership)
		return (RoleRef){MEMBER_ROLE};
	id.value = scan_datum(scan, "role_id", &id.isnull);
	return role_named(scan_bytes(scan, "role"), id);
}

static bool
load_role(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = PointerGetDatum(id.data);
	NameMapBuilder custom = {0};
	Role role = empty_role;
	RowScan scan;
	ListCell *cell;

	if (!scan_one(&scan, reader, &definitions_by_id, 1, &key))
		return false;
	text_to_cstring_buffer(DatumGetTextPP(scan_value(&scan, "name")), role.name,
						   sizeof(role.name));
	foreach(cell, permissions_of_array(scan_value(&scan, "permissions")))
	{
		const Permission *permission = lfirst(cell);

		if (permission->name.name.data != NULL)
			name_map_add(&custom, permission->name.name, NULL_BYTES);
		else
			role.permissions |= permission->bit;
	}
	scan_end(&scan);

	append_zeros(value, sizeof(Role));
	role.custom_permissions = name_map_append(value, &custom);
	memcpy(value->data, &role, sizeof(Role));
	return true;
}

static const CacheKind role_kind = {"role", load_role};

const Role *
custom_role(const pg_uuid_t *id, View view)
{
	const Role *role = cache_get_in_view(&role_kind, BYTES_OF(*id), view);

	return role != NULL ? role : &empty_role;
}

void
permission_init(void)
{
	cache_register_kind(&role_kind);
}

/* NULL unless the name is that of a built-in role. */
PG_FUNCTION_INFO_V1(wicket_built_in_permissions);
Datum
wicket_built_in_permissions(PG_FUNCTION_ARGS)
{
	RoleRef role =
		role_named(PG_GETARG_BYTES(0), (NullableDatum){.isnull = true});
	Datum names[lengthof(built_in_permissions) + 1];
	int count = 0;
	uint8 permissions;

	if (role.built_in == CUSTOM_ROLE)
		PG_RETURN_NULL();

	permissions = built_in_roles[role.built_in].permissions;
	for (size_t i = 0; i < lengthof(built_in_permissions); i++)
		if (permissions & built_in_permissions[i].bit)
			names[count++] = bytes_to_datum(built_in_permissions[i].name);
	if (permissions & PERMISSION_CUSTOM)
		names[count++] = CStringGetTextDatum(ALL_CUSTOM_PERMISSIONS);
	PG_RETURN_ARRAYTYPE_P(
		construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT));
}
