/*
 * typed_code.c
 *		An access code as people type it.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "codes/typed_code.h"
#include "core/crypto.h"
#include "core/utf8.h"

/* ASCII's, and those that editors and keyboards put in. */
static const struct
{
	pg_wchar first;
	pg_wchar last;
} ignored[] = {
	{'\t', '\r'},	  {' ', ' '},		{'-', '-'},		  {0x00A0, 0x00A0},
	{0x00AD, 0x00AD}, {0x2000, 0x2015}, {0x2028, 0x202F}, {0x2043, 0x2043},
	{0x205F, 0x2060}, {0x2212, 0x2212}, {0x2E3A, 0x2E3B}, {0x3000, 0x3000},
	{0x30FC, 0x30FC}, {0xFE58, 0xFE58}, {0xFE63, 0xFE63}, {0xFEFF, 0xFEFF},
	{0xFF0D, 0xFF0D},
};

static bool
is_ignored(pg_wchar character)
{
	for (int i = 0; i < lengthof(ignored); i++)
		if (character >= ignored[i].first && character <= ignored[i].last)
			return true;
	return false;
}

int
clean_typed_code(Bytes typed, char *clean)
{
	const unsigned char *bytes = (const unsigned char *) typed.data;
	int length = 0;

	for (int at = 0, width; at < typed.length; at += width)
	{
		width = pg_utf_mblen(bytes + at);
		if (width > typed.length - at)
			width = 1;
		if (!is_ignored(width > 1 ? utf8_to_unicode(bytes + at) : bytes[at]))
			for (int i = at; i < at + width; i++)
				clean[length++] = (char) pg_ascii_toupper(bytes[i]);
	}
	return length;
}

PG_FUNCTION_INFO_V1(wicket_code_hash);
Datum
wicket_code_hash(PG_FUNCTION_ARGS)
{
	Bytes typed = PG_GETARG_BYTES(0);
	char *clean;
	uint8 hash[SECRET_HASH_BYTES];

	if (typed.length > MAX_CREDENTIAL_BYTES)
		PG_RETURN_NULL();
	typed = as_utf8(typed);
	if (typed.data == NULL)
		PG_RETURN_NULL();

	clean = palloc(typed.length);
	secret_hash(clean, clean_typed_code(typed, clean), hash);
	return bytes_to_datum(BYTES_OF(hash));
}
