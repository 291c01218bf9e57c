/*
 * actions.h
 *		The defined actions, as cached.
 */
#ifndef WICKET_ACTIONS_H
#define WICKET_ACTIONS_H

#include "core/ids.h"
#include "core/name_map.h"
#include "guard/callback.h"

/* A string is empty where its column is NULL. */
typedef struct Action
{
	CallbackName callbacks[ACTION_CALLBACK_COUNT];
	char permission[MAX_ID_BYTES + 1];
	char group_key[MAX_ID_BYTES + 1];
	char amount_key[MAX_ID_BYTES + 1];
	bool is_built_in; /* even if it has been redefined */
	NameMapOffset budgets;
	char unguarded_reason[FLEXIBLE_ARRAY_MEMBER];
} Action;

extern void actions_init(void);

/* NULL if there is no such action. Needs a refreshed cache. */
extern const Action *action_get(Bytes name);

/*
 * Copies out the name of one of the action's functions, or returns false if
 * there is no such action. Refreshes the cache.
 */
extern bool action_callback(Bytes name, CallbackKind kind,
							CallbackName *result);

static inline bool
callback_is_named(const CallbackName *name)
{
	return NameStr(name->name)[0] != '\0';
}

#endif
