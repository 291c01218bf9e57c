/*
 * actions.h
 *		The defined actions, as cached.
 */
#ifndef WICKET_ACTIONS_H
#define WICKET_ACTIONS_H

#include "guard/callback.h"

extern void actions_init(void);

/*
 * Copies out the name of one of the action's functions, or returns false if
 * there is no such action. Refreshes the cache.
 */
extern bool action_callback(Bytes action, CallbackKind kind,
							CallbackName *result);

/* Of an action that was just found to have no decide function. */
extern Bytes action_unguarded_reason(Bytes action);

static inline bool
callback_is_named(const CallbackName *name)
{
	return NameStr(name->name)[0] != '\0';
}

#endif
