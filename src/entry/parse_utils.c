/*
 * parse_utils.c
 *		What the parsers of credentials share.
 */
#include "postgres.h"

#include "entry/parse_utils.h"

Bytes
take_until(Bytes *rest, const char *separator)
{
	Bytes all = *rest;
	int width = (int) strlen(separator);

	for (int at = 0; at + width <= all.length; at++)
	{
		if (memcmp(all.data + at, separator, width) == 0)
		{
			*rest = (Bytes){all.data + at + width, all.length - at - width};
			return (Bytes){all.data, at};
		}
	}
	*rest = NULL_BYTES;
	return all;
}

int
decode_base64(Bytes text, int variant, const char *ignored, uint8 *decoded,
			  size_t capacity)
{
	size_t length;

	/* libsodium 1.0.18 takes a byte above 127 for the alphabet's last digit. */
	for (int i = 0; i < text.length; i++)
		if (IS_HIGHBIT_SET(text.data[i]))
			return -1;

	if (text.data == NULL ||
		sodium_base642bin(decoded, capacity, text.data, text.length, ignored,
						  &length, NULL, variant) != 0)
		return -1;
	return (int) length;
}
