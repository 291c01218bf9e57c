/*
 * capabilities.h
 *		What a code or a visitor may use now, from its frozen role and the
 *		owner's current settings.
 */
#ifndef WICKET_CAPABILITIES_H
#define WICKET_CAPABILITIES_H

#include "core/bytes.h"

/* For the current actor: false for all but a visitor. Refreshes the cache. */
extern bool visitor_can_use(Bytes capability_id, bool ignore_quota);

#endif
