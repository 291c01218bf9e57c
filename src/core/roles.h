/*
 * roles.h
 *		Whether the session's database role is the operator's, a host's or a
 *		client's.
 */
#ifndef WICKET_ROLES_H
#define WICKET_ROLES_H

#define ADMIN_ROLE "wicket_admin"
#define HOST_ROLE "wicket_host"
#define CLIENT_ROLE "wicket_client"

typedef bool (*RoleTest)(Oid role, const void *argument);

/* Is an action's function, or a command's handler, running? */
extern bool in_sandbox;

extern void roles_init(void);

/* Each judges the role that SET ROLE left, whichever definer function runs. */
extern bool role_passes(RoleTest test, const void *argument);
extern bool role_is_admin(void);
extern bool role_is_host(void);

/* Can the role become wicket_client, while it lacks the rights of a host? */
extern bool is_client(Oid role);

/* Could any SET ROLE or SET SESSION AUTHORIZATION make role_is_admin() true? */
extern bool session_can_become_admin(void);

/*
 * Names a right that the role has, or can get by SET ROLE, and that bypasses
 * policies or triggers. NULL if it has none.
 */
extern const char *role_unsafe_right(Oid role);

#endif
