/*
 * words.c
 *		Word separators and display names in text from a chat platform.
 */
#include "postgres.h"

#include "agents/words.h"
#include "core/blank.h"
#include "core/ids.h"

/*
 * Covers all that JavaScript, Python or Go would trim, so that no space can
 * hide a command from us that the agent's runner would then find.
 */
bool
separates_words(Bytes character)
{
	return has_control_character(character) || is_blank(character);
}

static int
skip_blanks(Bytes string)
{
	int offset = 0;

	while (offset < string.length &&
		   separates_words(character_at(string, offset)))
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
		if (!separates_words(character))
			trimmed_length = length;
	}
	return trimmed_length > 0 ? (Bytes){tidy, trimmed_length} : NULL_BYTES;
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
