/*
 * update.c
 *		Lets an update script work on the application's objects.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "utils/builtins.h"

#include "core/objects.h"

PG_FUNCTION_INFO_V1(wicket_run_outside_script);
Datum
wicket_run_outside_script(PG_FUNCTION_ARGS)
{
	const char *statement = text_to_cstring(PG_GETARG_TEXT_PP(0));

	if (!creating_extension)
		elog(ERROR, "function can only be called from an extension script");

	execute_outside_script(statement);
	PG_RETURN_VOID();
}
