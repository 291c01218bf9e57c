/*
 * hidden_row.h
 *		An expression that raises for a row that the actor may not write.
 */
#ifndef WICKET_HIDDEN_ROW_H
#define WICKET_HIDDEN_ROW_H

#include "nodes/primnodes.h"

/* True if all of the checks are; otherwise it raises 42501. */
extern Expr *make_check_or_error(List *checks, Oid table);

#endif
