/*
 * sender_names.h
 *		Users' display names, as cached, since most messages repeat one.
 */
#ifndef WICKET_SENDER_NAMES_H
#define WICKET_SENDER_NAMES_H

#include "core/bytes.h"

extern void sender_names_init(void);

/* By all that has committed. The cache must have been refreshed. */
extern bool user_has_name(Bytes user_id, Bytes name);

#endif
