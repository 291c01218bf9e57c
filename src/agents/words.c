/*
 * words.c
 *		Reading the text that comes from a chat platform.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "agents/words.h"
#include "core/ids.h"

static Bytes
character_at(Bytes string, int offset)
{
	const char *start = string.data + offset;

	return (Bytes){start, IS_HIGHBIT_SET(*start)
							  ? Min(pg_mblen(start), string.length - offset)
							  : 1};
}

/* Zero if Unicode has no such character, or the encoding no conversion. */
static pg_wchar
code_point(Bytes character)
{
	unsigned char *bytes = (unsigned char *) character.data;
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN * MAX_CONVERSION_GROWTH + 1] = {
		0};
	int encoding = GetDatabaseEncoding();
	Oid conversion;

	if (encoding == PG_UTF8)
		return character.length > 1 ? utf8_to_unicode(bytes) : 0;

	conversion = FindDefaultConversionProc(encoding, PG_UTF8);
	if (OidIsValid(conversion))
		pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8, bytes,
									  character.length, utf8, sizeof(utf8),
									  true);
	return utf8_to_unicode(utf8);
}

/*
 * Covers all that JavaScript, Python or Go would trim, so that no space can
 * hide a command from us that the agent's runner would then find.
 */
static bool
is_blank(Bytes character)
{
	pg_wchar code;

	if (*character.data == ' ' || has_control_character(character))
		return true;
	if (!IS_HIGHBIT_SET(*character.data))
		return false;

	code = code_point(character);
	return code == 0x00A0 || code == 0x1680 ||
		   (code >= 0x2000 && code <= 0x200B) || code == 0x2028 ||
		   code == 0x2029 || code == 0x202F || code == 0x205F ||
		   code == 0x3000 || code == 0xFEFF;
}

static int
skip_blanks(Bytes string)
{
	int offset = 0;

	while (offset < string.length && is_blank(character_at(string, offset)))
		offset += character_at(string, offset).length;
	return offset;
}

Bytes
tidy_name(Bytes name)
{
	char *tidy = palloc(MAX_ID_BYTES);
	int length = 0;
	int trimmed_length = 0;

	for (int offset = skip_blanks(name); offset < name.length;)
	{
		Bytes character = character_at(name, offset);

		offset += character.length;
		if (has_control_character(character))
			character = bytes_of_cstring(" ");
		if (length + character.length > MAX_ID_BYTES)
			break;
		memcpy(tidy + length, character.data, character.length);
		length += character.length;
		if (!is_blank(character))
			trimmed_length = length;
	}
	return trimmed_length > 0 ? (Bytes){tidy, trimmed_length} : NULL_BYTES;
}

Bytes
leading_command(Bytes body)
{
	int start = skip_blanks(body);
	int end = start;

	if (start == body.length || body.data[start] != '/')
		return NULL_BYTES;
	while (end < body.length && body.data[end] != '@' &&
		   !is_blank(character_at(body, end)))
	{
		end += character_at(body, end).length;
		if (end - start > MAX_ID_BYTES)
			return NULL_BYTES;
	}
	return (Bytes){body.data + start, end - start};
}

PG_FUNCTION_INFO_V1(wicket_tidy_name);
Datum
wicket_tidy_name(PG_FUNCTION_ARGS)
{
	Bytes name = tidy_name(PG_GETARG_BYTES(0));

	if (name.data == NULL)
		PG_RETURN_NULL();
	return bytes_to_datum(name);
}
