/*
 * actor.h
 *		The actor that the transaction is bound to.
 */
#ifndef WICKET_ACTOR_H
#define WICKET_ACTOR_H

#include "utils/timestamp.h"

#include "core/actor_type.h"

/*
 * Returns until when an actor is valid: NEVER if it is not, FOREVER if it does
 * not expire. It must read only through cache_get(), and not refresh the
 * cache. An actor of a kind that no hook knows is not valid.
 */
typedef TimestampTz (*ActorCheckHook)(const Actor *actor);
extern ActorCheckHook actor_check_hook;

/* Called after an actor is bound, and as the binding is dropped. */
typedef void (*BindingHook)(bool is_bound);
extern BindingHook binding_hook;

extern void actor_init(void);

/*
 * Combines actor_check_hook with the token's expiry. Needs a refreshed cache.
 */
extern TimestampTz actor_valid_until(const Actor *actor);

/*
 * The current actor: ACTOR_NONE once its user, token or session has ended.
 * Refreshes the cache. The pointer is valid as long as the binding.
 */
extern const Actor *actor_current(void);

/*
 * For policy predicates: raises 28000 if no one is bound or the token has
 * ended, so that this is not mistaken for an empty table. An identity that the
 * host asserted and that has since become invalid is returned as ACTOR_NONE.
 */
extern const Actor *actor_require(void);

/* If it names the current actor, the binding, which has the token's limits. */
extern const Actor *actor_as_bound(const Actor *actor);

/* The bound actor even if it has been cut off, and else the current one. */
extern const Actor *actor_responsible(void);

/* Is there a binding, valid or not? */
extern bool actor_is_bound(void);

/* Is the session's role below the host's, and bound or able to bind? */
extern bool session_is_client(void);

/* Binds for the rest of the transaction; raises if the actor is not valid. */
extern void actor_bind(const Actor *actor);

/* Raises unless the current actor is the operator, and this one is valid. */
extern void actor_check_impersonation(const Actor *actor);

/*
 * Binds, over any other binding and with no check, until actor_pop() is given
 * the result or an error is raised. The caller's own SQL must not run between.
 */
extern int actor_push(const Actor *actor);
extern void actor_pop(int nest_level);

#endif
