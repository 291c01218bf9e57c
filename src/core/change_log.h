/*
 * change_log.h
 *		The table in which writers log cache invalidations for other backends.
 */
#ifndef WICKET_CHANGE_LOG_H
#define WICKET_CHANGE_LOG_H

#include "core/bytes.h"

typedef void (*ChangeCallback)(Bytes kind, Bytes key);

/* Records a change in the current transaction. A NULL kind is everything. */
extern void change_log_append(const char *kind, Bytes key);

/* To be called when the transaction ends, or part of it is rolled back. */
extern void change_log_end_transaction(void);
extern void change_log_abort_subtransaction(void);

/*
 * Reports the changes that have committed since the last call. Returns false
 * if they are unknown or more than max_changes: anything may have changed.
 */
pg_nodiscard extern bool change_log_read(ChangeCallback callback,
										 int max_changes);

#endif
