/*
 * groups.h
 *		Which agent groups exist, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GROUPS_H
#define WICKET_GROUPS_H

#include "access/id_set.h"
#include "core/cache.h"

extern void groups_init(void);
extern bool group_exists(Bytes group_id, View view);

/* A list of text. */
extern List *all_groups(void);

/*
 * The set of all groups or, as_uuids, of the 16 bytes of each uuid that stands
 * for one. It holds in both views. NULL if no such set is at hand.
 */
extern const IdSet *set_of_all_groups(bool as_uuids);

#endif
