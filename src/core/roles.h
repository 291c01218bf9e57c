/*
 * roles.h
 *		What the session's database role makes it.
 */
#ifndef WICKET_ROLES_H
#define WICKET_ROLES_H

extern void roles_init(void);

/* Each judges the role as SET ROLE left it, never current_user. */
extern bool role_is_admin(void);
extern bool role_is_host(void);

/* Could any SET ROLE or SET SESSION AUTHORIZATION make role_is_admin() true? */
extern bool session_can_become_admin(void);

#endif
