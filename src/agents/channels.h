/*
 * channels.h
 *		What each chat adapter has declared, as cached.
 */
#ifndef WICKET_CHANNELS_H
#define WICKET_CHANNELS_H

#include "core/ids.h"

typedef struct Channel
{
	bool supports_threads;
	bool dm_threads;
	bool group_threads;
	char user_namespace[MAX_ID_BYTES + 1];
} Channel;

extern void channels_init(void);

/* Raises unless name can be a channel type or a user namespace. */
extern void check_channel_name(Bytes name, const char *what);

/* Takes a valid channel type, declared or not. Refreshes the cache. */
extern void channel_get(Bytes channel_type, Channel *channel);

#endif
