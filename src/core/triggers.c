/*
 * triggers.c
 *		What trigger functions share.
 */
#include "postgres.h"

#include "core/triggers.h"

TriggerData *
trigger_data_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as a trigger"));
	return (TriggerData *) fcinfo->context;
}
