/*
 * uri_fold.h
 *		One spelling for the URIs that may name the same document.
 */
#ifndef WICKET_URI_FOLD_H
#define WICKET_URI_FOLD_H

#include <ctype.h>

#include "core/bytes.h"

static inline bool
is_capital(uint8 byte)
{
	return (uint8) (byte - 'A') <= 'Z' - 'A';
}

/* In ASCII with no escapes, folding does only this, and counts slashes. */
static inline char
fold_byte(char byte)
{
	return (char) (byte == '\\'		  ? '/'
				   : is_capital(byte) ? byte - 'A' + 'a'
									  : byte);
}

/* Takes bytes or code points. */
static inline bool
is_escape(uint32 first, uint32 second, uint32 third)
{
	return first == '%' && (second | third) < 0x80 && isxdigit((int) second) &&
		   isxdigit((int) third);
}

/* A quick test. If true, uri_fold() would change nothing. */
extern bool uri_is_folded(Bytes uri);

/* Takes a glob too. NULL_BYTES if some character is not in Unicode. */
extern Bytes uri_fold(Bytes uri);

/*
 * Only the result's ASCII is of use. Unlike uri_fold(), it needs no locale. It
 * is NULL_BYTES too if normalizing makes an escape, which some would decode.
 */
extern Bytes uri_fold_syntax(Bytes uri);

#endif
