/*
 * denial_log.h
 *		The latest denials, in shared memory, where no rollback erases them.
 */
#ifndef WICKET_DENIAL_LOG_H
#define WICKET_DENIAL_LOG_H

#include "core/actor_type.h"

/* The group is the one whose auditors may read it, or NULL. */
extern void record_denial(const Actor *actor, Bytes action, Bytes reason,
						  Bytes group_id);

#endif
