/*
 * act_as.c
 *		The host asserts that a user or an agent is acting.
 */
#include "postgres.h"

#include "core/actor.h"

PG_FUNCTION_INFO_V1(wicket_act_as_user);
Datum
wicket_act_as_user(PG_FUNCTION_ARGS)
{
	actor_bind(&(Actor){.kind = ACTOR_USER, .user_id = PG_GETARG_BYTES(0)});
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(wicket_act_as_agent);
Datum
wicket_act_as_agent(PG_FUNCTION_ARGS)
{
	actor_bind(&(Actor){.kind = ACTOR_AGENT,
						.agent_group_id = PG_GETARG_BYTES(0),
						.session_id = PG_GETARG_BYTES(1),
						.user_id = PG_GETARG_BYTES(2)});
	PG_RETURN_VOID();
}
