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

extern void roles_init(void);

/*
 * Each checks GetOuterUserId(), the role set by SET ROLE, never current_user.
 */
extern bool role_is_admin(void);
extern bool role_is_host(void);
extern bool role_can_become_client(void);

/* Could any SET ROLE or SET SESSION AUTHORIZATION make role_is_admin() true? */
extern bool session_can_become_admin(void);

/*
 * Names a right that the role has, or can get by SET ROLE, and that bypasses
 * policies or triggers. NULL if it has none.
 */
extern const char *role_unsafe_right(Oid role);

#endif
