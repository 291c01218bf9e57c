/*
 * registry.h
 *		What C needs to know of the registry of protected and guarded tables.
 */
#ifndef WICKET_REGISTRY_H
#define WICKET_REGISTRY_H

#include "core/scan.h"

/* The parts that C looks for. */
#define MAIN_POLICY "wicket_protection"
#define WRITE_POLICY "wicket_protection_update"
#define GUARD_TRUNCATE_TRIGGER "wicket_guard_truncate"

extern const IndexName table_rules_index;

extern void registry_init(void);

/* Is the table protected or guarded, under the latest snapshot? */
extern bool table_has_rule(Oid table);

/* "protection" or "guard" if such a rule reads the column, else NULL. */
extern const char *rule_reading(Oid table, AttrNumber column);

/* Calls a private, stable function so that it sees all that has committed. */
extern Datum call_on_latest(const char *function, int count, Datum first,
							Datum second);

/*
 * The tables that this parent protects, under the latest snapshot. Reads the
 * whole registry.
 */
extern List *tables_protected_by(Oid parent);

/* "protection" or "guard" for a policy or trigger of ours, else NULL. */
extern const char *purpose_of_name(const char *name);

#endif
