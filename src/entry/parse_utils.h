/*
 * parse_utils.h
 *		What the parsers of credentials share.
 *
 * No parser raises or allocates, so each can be fuzzed without a server.
 */
#ifndef WICKET_PARSE_UTILS_H
#define WICKET_PARSE_UTILS_H

#include <sodium.h>

#include "core/bytes.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL
#define BASE64URL sodium_base64_VARIANT_URLSAFE_NO_PADDING

/*
 * Takes what precedes the first separator off rest, and the separator too. If
 * there is none it takes everything, and rest becomes NULL_BYTES.
 */
extern Bytes take_until(Bytes *rest, const char *separator);

/* The decoded length, or -1. The characters in ignored, if any, are skipped. */
pg_nodiscard extern int decode_base64(Bytes text, int variant,
									  const char *ignored, uint8 *decoded,
									  size_t capacity);

#endif
