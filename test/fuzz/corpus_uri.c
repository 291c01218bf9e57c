/*
 * corpus_uri.c
 *		The one-pass check of a URI agrees with decoding it again and again.
 */
#include "postgres.h"

#include <ctype.h>

#include "codes/corpus_uri.h"
#include "codes/uri_fold.h"
#include "core/ids.h"
#include "fuzz.h"

#define MAX_INPUT_BYTES 600

/* The rest of folding needs the server's Unicode tables. */
Bytes
uri_fold_syntax(Bytes uri)
{
	return uri_decode(uri);
}

/* Decodes the first escape in place, and says whether there was one. */
static bool
decode_one(char *uri, int *length)
{
	for (int at = 0; at + 2 < *length; at++)
	{
		char digits[] = {uri[at + 1], uri[at + 2], '\0'};

		if (uri[at] == '%' && isxdigit((uint8) digits[0]) &&
			isxdigit((uint8) digits[1]))
		{
			uri[at] = (char) strtol(digits, NULL, 16);
			memmove(uri + at + 1, uri + at + 3, *length - at - 2);
			*length -= 2;
			return true;
		}
	}
	return false;
}

static bool
is_dot_segment(const char *segment)
{
	size_t dots = strspn(segment, ".");
	uint8 next = segment[dots + strspn(segment + dots, " ")];

	return (dots == 1 || dots == 2) &&
		   (next < ' ' || strchr("/\\?#;", next) != NULL);
}

static bool
model_is_off_limits(Bytes input)
{
	char uri[MAX_INPUT_BYTES + 1] = {0};
	int length = input.length;

	memcpy(uri, input.data, length);
	while (decode_one(uri, &length))
		continue;

	for (int at = 0; at < length; at++)
		if ((at == 0 || memchr("/\\:", uri[at - 1], 3) != NULL) &&
			is_dot_segment(uri + at))
			return true;
	return has_control_character(input) ||
		   pg_strncasecmp(uri + strspn(uri, " "), "raw:", 4) == 0;
}

void
fuzz_one(Bytes input)
{
	bool is_off_limits = uri_is_forbidden(input);

	if (input.length <= MAX_INPUT_BYTES)
		REQUIRE(is_off_limits == model_is_off_limits(input));
}
