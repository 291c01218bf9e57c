/*
 * command_handler.c
 *		Running the handler of one of the host's commands.
 *
 * It runs as its owner, like an action's functions. So it has none of the
 * extension's rights, and an agent that calls it by name gains nothing.
 */
#include "postgres.h"

#include "guard/sandbox.h"

static void
accept_result(Datum result, void *output)
{
	*(Datum *) output = result;
}

/* Arguments: the handler, its owner, the actor and the command's arguments. */
PG_FUNCTION_INFO_V1(wicket_run_handler);
Datum
wicket_run_handler(PG_FUNCTION_ARGS)
{
	Datum result = (Datum) 0;
	CallbackName handler;
	SandboxCall call = {PG_GETARG_BYTES(0),
						&handler,
						{PG_GETARG_DATUM(2), PG_GETARG_DATUM(3)},
						accept_result,
						&result};

	callback_name_parse(&handler, CALLBACK_HANDLER, PG_GETARG_BYTES(0),
						PG_GETARG_BYTES(1));
	sandbox_run(&call);
	if (result == (Datum) 0)
		PG_RETURN_NULL();
	return result;
}
