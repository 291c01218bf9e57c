/*
 * operand_sizes.h
 *		Refuses a function call that could run past the timeout without
 *		checking for interrupts.
 */
#ifndef WICKET_OPERAND_SIZES_H
#define WICKET_OPERAND_SIZES_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* Changes a parsed statement in place, and forgets the last one's sizes. */
extern void measure_operands(Query *query);

/* Plans that statement, once it is rewritten. */
extern PlannedStmt *plan_measured(Query *query, const char *sql);

#endif
