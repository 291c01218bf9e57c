/*
 * ids.h
 *		What an id or a name may be.
 */
#ifndef WICKET_IDS_H
#define WICKET_IDS_H

#include "core/bytes.h"

#define MAX_ID_BYTES 255

/* False for what no table can hold, so that a check need not look it up. */
static inline bool
id_fits(Bytes id)
{
	return id.length > 0 && id.length <= MAX_ID_BYTES;
}

extern bool has_control_character(Bytes string);
extern bool is_printable_ascii(Bytes string);

static inline bool
id_is_valid_within(Bytes id, int max_bytes)
{
	return id.length > 0 && id.length <= max_bytes &&
		   !has_control_character(id);
}

static inline bool
id_is_valid(Bytes id)
{
	return id_is_valid_within(id, MAX_ID_BYTES);
}

/* Can a role, an action or a token name this permission, once it is folded? */
extern bool is_permission_name(Bytes name);

/* Raises 54000 past the limit. The hint may be NULL. */
extern void check_length(int bytes, int max_bytes, const char *what,
						 const char *hint);

/* Raises unless id is valid; "what" names it in the message. */
extern void check_id(Bytes id, const char *what);
extern void check_id_within(Bytes id, int max_bytes, const char *what);

/* Is the name in a list that has a space before and after each name? */
extern bool is_listed(const char *list, const char *name);

#endif
