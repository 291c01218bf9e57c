/*
 * registry.h
 *		What C needs to know of the registry of protected and guarded tables.
 */
#ifndef WICKET_REGISTRY_H
#define WICKET_REGISTRY_H

#include "utils/array.h"

#include "core/scan.h"

extern const IndexName table_rules_index;

extern void registry_init(void);

/* Is the table protected or guarded, under the latest snapshot? */
extern bool table_has_rule(Oid table);

/* Does its protection or its guard read the column? */
extern bool rule_reads_column(Oid table, AttrNumber column);

/* A table that is protected by its parent, and the columns of its key. */
typedef struct ChildTable
{
	Oid table;
	ArrayType *columns;
} ChildTable;

/*
 * The tables that this parent protects, under the latest snapshot. Reads the
 * whole registry.
 */
extern List *tables_protected_by(Oid parent);

/* "protection" or "guard" for a policy or trigger of ours, else NULL. */
extern const char *purpose_of_name(const char *name);

#endif
