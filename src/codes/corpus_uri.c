/*
 * corpus_uri.c
 *		The URIs that a visitor may never read, whatever its globs.
 *
 * A glob sees a URI as it is spelled, but whoever fetches it may decode and
 * resolve it first. So these rules cover the spellings that some URL parser,
 * web server or file system takes for the raw scheme or for a dot segment.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "codes/corpus_uri.h"
#include "codes/glob.h"
#include "codes/uri_fold.h"
#include "core/ids.h"

#define RAW_SCHEME "raw:"

static bool
has_raw_scheme(const char *at, const char *end)
{
	while (at < end && *at == ' ')
		at++;
	for (const char *letter = RAW_SCHEME; *letter != '\0'; letter++, at++)
		if (at == end || fold_byte(*at) != *letter)
			return false;
	return true;
}

static int
hex_value(char digit)
{
	uint8 lower = pg_ascii_tolower(digit);

	return lower >= 'a' ? lower - 'a' + 10 : lower - '0';
}

/* One pass is enough, since it looks back over what it has decoded. */
Bytes
uri_decode(Bytes uri)
{
	char *decoded = palloc(uri.length);
	char *end = decoded;

	for (int i = 0; i < uri.length; i++)
	{
		CHECK_FOR_INTERRUPTS();
		*end++ = uri.data[i];
		while (end - decoded >= 3 &&
			   is_escape((uint8) end[-3], (uint8) end[-2], (uint8) end[-1]))
		{
			end[-3] = (char) (hex_value(end[-2]) * 16 + hex_value(end[-1]));
			end -= 2;
		}
	}
	return (Bytes){decoded, (int) (end - decoded)};
}

static bool
starts_segment(char previous)
{
	return fold_byte(previous) == '/' || previous == ':';
}

static bool
segment_ends_at(const char *at, const char *end)
{
	while (at < end && *at == ' ')
		at++;
	return at == end || (uint8) *at < ' ' || ends_name((uint8) fold_byte(*at));
}

static bool
has_dot_segment(Bytes uri)
{
	const char *end = uri.data + uri.length;

	for (const char *dot = uri.data;
		 (dot = memchr(dot, '.', end - dot)) != NULL; dot++)
	{
		CHECK_FOR_INTERRUPTS();
		if ((dot == uri.data || starts_segment(dot[-1])) &&
			segment_ends_at(dot + (dot + 1 < end && dot[1] == '.' ? 2 : 1),
							end))
			return true;
	}
	return false;
}

bool
uri_is_forbidden(Bytes uri)
{
	/* For most URIs, fold_byte() is enough and saves a copy. */
	if (!is_printable_ascii(uri) || memchr(uri.data, '%', uri.length) != NULL)
	{
		if (has_control_character(uri))
			return true;
		uri = uri_fold_syntax(uri);
		if (uri.data == NULL)
			return true;
	}
	return has_raw_scheme(uri.data, uri.data + uri.length) ||
		   has_dot_segment(uri);
}
