/*
 * uri_fold.c
 *		One spelling for the URIs that may name the same document.
 *
 * URL parsers, web servers and file systems each ignore some differences:
 * percent-encoding, letter case, Unicode's normal forms, the kind of slash and
 * the number of slashes. Folding removes them all, whatever the database's
 * locale.
 */
#include "postgres.h"

#include <locale.h>
#include <wctype.h>

#include "common/unicode_norm.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "codes/corpus_uri.h"
#include "codes/uri_fold.h"
#include "core/utf8.h"

#define BLOCK_BYTES 16
#define UNICODE_LOCALE "C.UTF-8"

/* Has no branch, so that the compiler can test a block of bytes at once. */
static inline uint8
needs_folding(uint8 previous, uint8 byte, uint8 next)
{
	return (byte >= 0x80) | is_capital(byte) | (byte == '%') | (byte == '\\') |
		   ((byte == '/') & ((previous == ':') ^ (next == '/')));
}

bool
uri_is_folded(Bytes uri)
{
	const uint8 *bytes = (const uint8 *) uri.data;
	const int last = uri.length - 1;
	uint8 lanes[BLOCK_BYTES] = {0};
	uint64 found[BLOCK_BYTES / sizeof(uint64)];

	if (last <= BLOCK_BYTES)
		return false;
	for (int start = 1; start < last; start += BLOCK_BYTES)
	{
		const uint8 *block = bytes + Min(start, last - BLOCK_BYTES);

		for (int i = 0; i < BLOCK_BYTES; i++)
			lanes[i] |= needs_folding(block[i - 1], block[i], block[i + 1]);
	}
	memcpy(found, lanes, sizeof(found));
	return !(found[0] | found[1] | needs_folding(0, bytes[0], bytes[1]) |
			 needs_folding(bytes[last - 1], bytes[last], 0));
}

/*
 * An escape can stand for any byte. One that is not UTF-8 is read as Latin-1.
 */
static pg_wchar *
code_points_of(Bytes utf8)
{
	pg_wchar *points = palloc((utf8.length + 1) * sizeof(pg_wchar));
	pg_wchar *point = points;

	for (int i = 0; i < utf8.length;)
	{
		const uint8 *at = (const uint8 *) utf8.data + i;
		int length =
			pg_encoding_verifymbchar(PG_UTF8, utf8.data + i, utf8.length - i);

		*point++ = length > 1 ? utf8_to_unicode(at) : *at ? *at : '?';
		i += Max(length, 1);
	}
	*point = 0;
	return points;
}

static pg_wchar
fold_case(pg_wchar point)
{
	static locale_t locale = 0;

	if (point < 0x80)
		return point;
	if (locale == 0 &&
		(locale = newlocale(LC_CTYPE_MASK, UNICODE_LOCALE, 0)) == 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("could not create locale \"%s\": %m", UNICODE_LOCALE),
				errhint("Install that locale on the server."));

	/* Some letters have two lower-case forms, as sigma has. */
	return towlower_l(towupper_l(point, locale), locale);
}

/* The result must be valid in the database's encoding, for the matcher. */
static void
append_code_point(StringInfo folded, pg_wchar point)
{
	uint8 utf8[MAX_MULTIBYTE_CHAR_LEN];

	if (point < 0x80)
		appendStringInfoCharMacro(folded, (char) point);
	else if (GetDatabaseEncoding() != PG_UTF8)
		appendStringInfo(folded, "%%%06X", point);
	else
	{
		unicode_to_utf8(point, utf8);
		appendBinaryStringInfo(folded, (char *) utf8, pg_utf_mblen(utf8));
	}
}

/* If true, NFKC could at most reorder accents. Its own test is much slower. */
static bool
has_only_normal_characters(Bytes utf8)
{
	static bool is_normal[0x10000];

	for (int i = 0, length; i < utf8.length; i += length)
	{
		pg_wchar point[2] = {0};

		length = 1;
		if (utf8.data[i] != '\0' && !IS_HIGHBIT_SET(utf8.data[i]))
			continue;
		length =
			pg_encoding_verifymbchar(PG_UTF8, utf8.data + i, utf8.length - i);
		if (length < 2 || length > 3)
			return false;
		point[0] = utf8_to_unicode((const uint8 *) utf8.data + i);
		if (!is_normal[point[0]] &&
			unicode_is_normalized_quickcheck(UNICODE_NFKC, point) !=
				UNICODE_NORM_QC_YES)
			return false;
		is_normal[point[0]] = true;
	}
	return true;
}

static bool
has_escape(const pg_wchar *points)
{
	for (; points[0] != 0 && points[1] != 0; points++)
		if (is_escape(points[0], points[1], points[2]))
			return true;
	return false;
}

static Bytes
fold_unicode(Bytes utf8, bool any_case)
{
	pg_wchar *points = code_points_of(utf8);
	StringInfoData folded;

	if (unicode_is_normalized_quickcheck(UNICODE_NFKC, points) !=
		UNICODE_NORM_QC_YES)
		points = unicode_normalize(UNICODE_NFKC, points);
	if (!any_case && has_escape(points))
		return NULL_BYTES;
	initStringInfo(&folded);
	for (; *points != 0; points++)
		append_code_point(&folded, any_case ? fold_case(*points) : *points);
	return (Bytes){folded.data, folded.len};
}

/* A run of slashes becomes two after a colon, and one anywhere else. */
static Bytes
fold_ascii(Bytes uri)
{
	char *folded = palloc((Size) uri.length + uri.length / 2);
	char *end = folded;
	char previous = 0;

	for (int i = 0; i < uri.length; i++)
	{
		char byte = fold_byte(uri.data[i]);

		if (byte == '/' && previous == ':')
			*end++ = '/';
		if (byte != '/' || previous != '/')
			*end++ = byte;
		previous = byte;
	}
	return (Bytes){folded, (int) (end - folded)};
}

/*
 * A new kind of folding must be added to the shortcuts that skip it, or it will
 * leak: needs_folding(), has_only_normal_characters() and uri_is_forbidden().
 */
static Bytes
fold(Bytes uri, bool any_case)
{
	uri = as_utf8(uri);
	if (uri.data == NULL)
		return NULL_BYTES;
	if (memchr(uri.data, '%', uri.length) != NULL)
		uri = uri_decode(uri);
	if (!any_case && has_only_normal_characters(uri))
		return fold_ascii(uri);
	for (int i = 0; i < uri.length; i++)
		if (uri.data[i] == '\0' || IS_HIGHBIT_SET(uri.data[i]))
		{
			uri = fold_unicode(uri, any_case);
			break;
		}
	return uri.data != NULL ? fold_ascii(uri) : NULL_BYTES;
}

Bytes
uri_fold(Bytes uri)
{
	return fold(uri, true);
}

Bytes
uri_fold_syntax(Bytes uri)
{
	return fold(uri, false);
}
