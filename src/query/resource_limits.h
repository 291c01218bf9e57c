/*
 * resource_limits.h
 *		Bounds the time, memory and temporary files of one statement.
 */
#ifndef WICKET_RESOURCE_LIMITS_H
#define WICKET_RESOURCE_LIMITS_H

/* Call it in a subtransaction, at a GUC nest level that is rolled back. */
extern void resource_limits_set(int timeout_ms);

/* Returns true if our own timeout caused the cancel. Allocates no memory. */
extern bool resource_limits_restore(void);

#endif
