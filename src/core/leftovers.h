/*
 * leftovers.h
 *		What one actor leaves on a connection for the next.
 */
#ifndef WICKET_LEFTOVERS_H
#define WICKET_LEFTOVERS_H

#include "core/actor_type.h"

/* Notes that actor is being bound; raises if it could read another's data. */
extern void check_leftovers(const Actor *actor);

#endif
