/*
 * predicate.h
 *		The policy predicates of protect_by_agent_group.
 */
#ifndef WICKET_PREDICATE_H
#define WICKET_PREDICATE_H

#include "fmgr.h"

extern PGDLLEXPORT Datum wicket_actor_can_access(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_actor_can_access_uuid(PG_FUNCTION_ARGS);

#endif
