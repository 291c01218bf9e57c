/*
 * blank.c
 *		White space and invisible characters in typed or pasted text.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "core/blank.h"
#include "core/utf8.h"

/* Unicode's white space, and its zero-width and direction marks. */
bool
is_blank_code_point(pg_wchar code)
{
	if (code <= ' ')
		return code != 0 && strchr(WHITE_SPACE, (int) code) != NULL;
	return code == 0x0085 || code == 0x00A0 || code == 0x1680 ||
		   (code >= 0x2000 && code <= 0x200F) ||
		   (code >= 0x2028 && code <= 0x202F) || code == 0x205F ||
		   code == 0x2060 || code == 0x3000 || code == 0xFEFF;
}

Bytes
character_at(Bytes text, int offset)
{
	const char *start = text.data + offset;
	int width = IS_HIGHBIT_SET(*start)
					? pg_encoding_mblen(GetDatabaseEncoding(), start)
					: 1;

	return (Bytes){start, Min(width, text.length - offset)};
}

bool
is_blank(Bytes character)
{
	return is_blank_code_point(code_point(character));
}

/* In a server's encoding, such a byte is never part of another character. */
static inline bool
is_graphic(char byte)
{
	return byte >= '!' && byte <= '~';
}

/* Reads forward, since not every encoding can be read from the end. */
Bytes
trim_space(Bytes text)
{
	int start = 0;
	int end = 0;

	if (text.length == 0 ||
		(is_graphic(text.data[0]) && is_graphic(text.data[text.length - 1])))
		return text;

	for (int offset = 0; offset < text.length;)
	{
		Bytes character = character_at(text, offset);

		if (!is_blank(character))
		{
			if (end == 0)
				start = offset;
			end = offset + character.length;
		}
		offset += character.length;
	}
	return (Bytes){start > 0 ? text.data + start : text.data, end - start};
}

/* Only ASCII letters fold, so that the result is the same in every locale. */
Bytes
fold_name(Bytes typed)
{
	Bytes name = trim_space(typed);

	for (int i = 0; i < name.length; i++)
		if (name.data[i] >= 'A' && name.data[i] <= 'Z')
			return (Bytes){asc_tolower(name.data, name.length), name.length};
	return name;
}

PG_FUNCTION_INFO_V1(wicket_trim_space);
Datum
wicket_trim_space(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(trim_space(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_fold_name);
Datum
wicket_fold_name(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(fold_name(PG_GETARG_BYTES(0)));
}
