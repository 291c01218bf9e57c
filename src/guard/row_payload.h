/*
 * row_payload.h
 *		A row of a guarded table as a payload.
 */
#ifndef WICKET_ROW_PAYLOAD_H
#define WICKET_ROW_PAYLOAD_H

#include "commands/trigger.h"

/* The keys that an update or a deletion adds. SQL reads them by name. */
#define OPERATION_KEY "_op"
#define OLD_ROW_KEY "_old"

/*
 * The trigger's arguments are the action and the columns. Once a column has
 * been renamed, an empty string follows, and then the payload's keys.
 */
#define COLUMN_NAME(data, i) ((data)->tg_trigger->tgargs[(i) + 1])

/* One of the table's guard triggers, which all have those; NULL if none. */
extern Trigger *guard_trigger(Relation table);

extern int column_count(const TriggerData *data);

/* Also describes the payload's keys, as columns. */
extern Datum payload_of_write(const TriggerData *data, TupleDesc *columns);

#endif
