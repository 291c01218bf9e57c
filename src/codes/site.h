/*
 * site.h
 *		What users and agents may do in a site: all that belongs to one site
 *		owner.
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
 * The check that a policy makes. Pass what actor_current() or actor_require()
 * has just returned. The caller must handle the operator.
 */
extern bool holds_in_site(const Actor *actor, PermissionBit permission,
						  Bytes owner_id);

/* Every site for which that is true, as a list of text. */
extern List *actor_sites(const Actor *actor, PermissionBit permission);

#endif
