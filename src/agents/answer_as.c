/*
 * answer_as.c
 *		The operator answers a request in a user's name.
 */
#include "postgres.h"

#include "core/actor.h"
#include "guard/workflow.h"

/* Arguments: the user, and then those of give_answer(). */
PG_FUNCTION_INFO_V1(wicket_give_answer_as);
Datum
wicket_give_answer_as(PG_FUNCTION_ARGS)
{
	Actor user = {.kind = ACTOR_USER, .user_id = PG_GETARG_BYTES(0)};
	NullableDatum status;
	int nest_level;

	actor_check_impersonation(&user);
	nest_level = actor_push(&user);
	status = call_workflow("give_answer", PG_NARGS() - 1, &fcinfo->args[1]);
	actor_pop(nest_level);
	fcinfo->isnull = status.isnull;
	return status.value;
}
