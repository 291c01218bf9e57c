/*
 * parent_policy.h
 *		The foreign key that a table's protection follows.
 */
#ifndef WICKET_PARENT_POLICY_H
#define WICKET_PARENT_POLICY_H

#include "utils/rel.h"

/* NULL unless the table's policies follow a key of one column. */
extern const ForeignKeyCacheInfo *key_in_policies(Relation table);

/* The rows that a foreign key can refer to, as FROM names them. */
extern const char *parent_from_clause(Oid parent);

#endif
