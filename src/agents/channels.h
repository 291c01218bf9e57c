/*
 * channels.h
 *		Cached channel declarations, and the user that each handle is linked
 *		to.
 */
#ifndef WICKET_CHANNELS_H
#define WICKET_CHANNELS_H

#include "core/ids.h"

typedef struct Channel
{
	bool supports_threads;
	bool dm_threads;
	bool group_threads;
	bool is_declared;
	char user_namespace[MAX_ID_BYTES + 1];
	char bot_handle[MAX_ID_BYTES + 1]; /* empty if none was declared */
} Channel;

extern void channels_init(void);

/* These may refresh the cache. */

/* A typed channel type as it is stored. Raises if it cannot be one. */
extern Bytes channel_type_of(Bytes typed);

/* A typed instance as it is stored: by default, the channel type. */
extern Bytes instance_of(Bytes typed, Bytes typed_channel);

/* Takes a valid channel type and instance, declared or not. */
extern void channel_get(Bytes channel_type, Bytes instance_name,
						Channel *channel);

/* The id of the user that the handle is linked to, else the handle's own. */
extern Bytes user_of_handle(const Channel *channel, Bytes handle);

#endif
