/*
 * orphans.h
 *		Blocks changes to a parent while a table that it protects has no
 *		foreign key to it.
 */
#ifndef WICKET_ORPHANS_H
#define WICKET_ORPHANS_H

#include "utils/relcache.h"

extern void orphans_init(void);

/* Before an actor's UPDATE or DELETE. Raises if it could leave an orphan. */
extern void refuse_to_orphan(Relation parent);

#endif
