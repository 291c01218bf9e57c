/*
 * visitor.h
 *		Visitor sessions, and whether one is still running.
 */
#ifndef WICKET_VISITOR_H
#define WICKET_VISITOR_H

#include "utils/uuid.h"

#include "core/actor_type.h"

extern void visitor_init(void);

/*
 * The snapshot of the actor's session, by which snapshots_by_id finds its row,
 * or NULL if the actor is no visitor. Pass what actor_current() or
 * actor_require() has just returned. The pointer is into the cache.
 */
extern const pg_uuid_t *visitor_snapshot_id(const Actor *actor);

#endif
