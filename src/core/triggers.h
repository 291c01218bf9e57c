/*
 * triggers.h
 *		What trigger functions share.
 */
#ifndef WICKET_TRIGGERS_H
#define WICKET_TRIGGERS_H

#include "commands/trigger.h"

/* The call's trigger data; raises if it is no trigger call. */
extern TriggerData *trigger_data_of(FunctionCallInfo fcinfo);

#endif
