/*
 * workflow.h
 *		Calling the extension's private SQL functions from C.
 */
#ifndef WICKET_WORKFLOW_H
#define WICKET_WORKFLOW_H

#include "core/bytes.h"

/* Checks no privilege. The function must not be strict. */
extern NullableDatum call_workflow(const char *name, int count,
								   const NullableDatum *arguments);

/* For one that returns a row, and never NULL. */
extern Datum call_row_workflow(const char *name, int count,
							   const NullableDatum *arguments);

static inline NullableDatum
nullable_text(Bytes value)
{
	return value.data ? (NullableDatum){bytes_to_datum(value), false}
					  : (NullableDatum){(Datum) 0, true};
}

#endif
