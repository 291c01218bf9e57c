/*
 * site.h
 *		What users and agents may do with a site: all that one site owner has.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_SITE_H
#define WICKET_SITE_H

#include "access/permission.h"
#include "core/actor_type.h"

extern void site_init(void);

/* A copy of the id of the site's group, or NULL_BYTES. */
extern Bytes site_group(Bytes owner_id);

/*
 * The question of a policy, for the current actor, which has just been asked
 * for. The operator is for the caller to admit.
 */
extern bool holds_in_site(const Actor *actor, PermissionBit permission,
						  Bytes owner_id);

/* Every site for which that is true, as a list of text. */
extern List *actor_sites(const Actor *actor, PermissionBit permission);

#endif
