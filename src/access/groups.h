/*
 * groups.h
 *		The tree of groups, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GROUPS_H
#define WICKET_GROUPS_H

#include "core/cache.h"

/* The limit for groups and for teams. */
#define MAX_TREE_DEPTH 16

/* A group and its ancestors, nearest first. An empty one means "globally". */
typedef struct Ancestry
{
	int depth;
	NameKey groups[MAX_TREE_DEPTH];
} Ancestry;

/* NULL for an empty ancestry. */
static inline Bytes
ancestry_root(const Ancestry *ancestry)
{
	return ancestry->depth > 0 ? ancestry->groups[ancestry->depth - 1].name
							   : NULL_BYTES;
}

extern void groups_init(void);

/* False, with an empty ancestry, for an unknown group or NULL. */
extern bool group_ancestry(Bytes group_id, View view, Ancestry *ancestry);

/* The root of a group's tree; NULL for an unknown group. */
extern Bytes organisation_of(Bytes group_id);

extern bool group_exists(Bytes group_id, View view);

/* The latest children of a group, and all groups. Neither map has values. */
extern const NameMap *group_children(NameKey group_id);
extern const NameMap *all_groups(void);

#endif
