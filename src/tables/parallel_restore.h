/*
 * parallel_restore.h
 *		Recognizes a parallel restore's load of a child table.
 */
#ifndef WICKET_PARALLEL_RESTORE_H
#define WICKET_PARALLEL_RESTORE_H

#include "commands/trigger.h"

/* Is the trigger fired by the TRUNCATE that begins such a load, or by a row? */
extern bool is_restore_of_child(const TriggerData *data);

#endif
