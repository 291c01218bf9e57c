/*
 * exemption.h
 *		The roles that bypass a table's protection while no actor is bound.
 */
#ifndef WICKET_EXEMPTION_H
#define WICKET_EXEMPTION_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

extern void exemption_init(void);

/* Does the table, or the parent that protects it, exempt the session? */
extern bool table_exempts_session(Oid table_oid);

/* The USING clause of the table's policy of this name; NULL if none. */
extern Expr *policy_clause(Relation table, const char *name);

#endif
