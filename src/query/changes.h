/*
 * changes.h
 *		The rows that the current subtransaction has changed.
 */
#ifndef WICKET_CHANGES_H
#define WICKET_CHANGES_H

#include "nodes/parsenodes.h"

/* The most changes that an approval card shows. */
#define MAX_SHOWN_CHANGES 1000

typedef struct Changes
{
	int64 count;
	List *tables;
	/* for each table; incomplete once count is past the most shown */
	List *versions;
	List *tables_with_old_rows; /* whose old rows an approval card would show */
} Changes;

extern Changes find_changes(void);

/*
 * A jsonb array of {"table": oid, "before": row or null, "after": row or
 * null}.
 */
extern Datum changes_to_jsonb(const Changes *changes);

/*
 * A jsonb array of {"table": oid, "key": column, "is_random": boolean}: those
 * that a rewritten statement sets to something other than their default. Each
 * table that it writes to also has an entry with no key.
 */
extern Datum columns_given_by(const Query *query);

#endif
