/*
 * xact_end.h
 *		For transaction callbacks that forget a transaction's state.
 */
#ifndef WICKET_XACT_END_H
#define WICKET_XACT_END_H

#include "access/xact.h"

/* After any other event, the transaction can still run code, and fail. */
static inline bool
ends_transaction(XactEvent event)
{
	return event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE &&
		   event != XACT_EVENT_PARALLEL_PRE_COMMIT;
}

#endif
