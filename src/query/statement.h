/*
 * statement.h
 *		Parses a model's SQL, and refuses all that is not known to be harmless.
 */
#ifndef WICKET_STATEMENT_H
#define WICKET_STATEMENT_H

#include "nodes/parsenodes.h"

/* Raised only inside run_sql(), which turns it into a reply. */
#define ERRCODE_WICKET_REFUSED MAKE_SQLSTATE('W', 'K', '0', '0', '2')

#define refuse_statement(hint, ...) \
	ereport(ERROR, errcode(ERRCODE_WICKET_REFUSED), errmsg(__VA_ARGS__), \
			errhint("%s", hint))

/* The one statement in the text, rewritten; raises if it is not allowed. */
extern Query *parse_and_check_statement(const char *sql, bool allow_writes);

static inline bool
query_writes(const Query *query)
{
	return query->commandType != CMD_SELECT || query->hasModifyingCTE;
}

#endif
