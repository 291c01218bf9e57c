/*
 * slash_commands.c
 *		Finding the slash command in a message.
 *
 * An agent's runner removes the mentions that a message starts with, and obeys
 * the command that follows. So whatever could be a mention is skipped here. The
 * text is a C string, and each skip_ function returns its argument if there is
 * nothing to skip.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "agents/slash_commands.h"
#include "agents/words.h"
#include "core/blank.h"
#include "core/ids.h"
#include "core/utf8.h"

/* In a display name that follows an @. */
#define MAX_NAME_WORDS 4

/* How platforms mark a mention up. The first that is closed applies. */
static const struct
{
	const char *open;
	const char *close;
} markups[] = {
	{"<at>", "</at>"},						/* Teams */
	{"<at ", "</at>"},						/* Teams, Lark */
	{"<a ", "</a>"},						/* Matrix, Telegram */
	{"<spark-mention", "</spark-mention>"}, /* Webex */
	{"<", ">"},	   /* Slack, Discord, Google Chat, and HTML around a message */
	{"@**", "**"}, /* Zulip */
	{"@_**", "**"},
	{"@\"", "\""},
	{"@[", "]"},
	{"@\xE2\x81\xA8", "\xE2\x81\xA9"}, /* WhatsApp's isolates, in UTF-8 */
	{"[", "]"},						   /* Markdown, OneBot, VK */
	{"(met)", "(met)"},				   /* KOOK */
	{"(", ")"}, /* a Markdown link's target, or a name's "(bot)" */
	{"&", ";"}, /* an HTML entity */
};

static Bytes
first_character(const char *at)
{
	return character_at((Bytes){at, (int) strnlen(at, MAX_MULTIBYTE_CHAR_LEN)},
						0);
}

static bool
is_at_sign(const char *at)
{
	return *at == '@' || code_point(first_character(at)) == 0xFF20;
}

static bool
ends_word(const char *at)
{
	return *at == '\0' || separates_words(first_character(at));
}

static bool
is_handle_character(char byte)
{
	return byte == '_' ||
		   (!IS_HIGHBIT_SET(byte) && isalnum((unsigned char) byte));
}

static const char *
skip_blanks(const char *at)
{
	while (*at != '\0' && ends_word(at))
		at += first_character(at).length;
	return at;
}

/*
 * What follows a mention: a comma, a colon, a dash, or their wide forms. Also
 * the isolates and the placeholder with which WhatsApp and Signal mark one.
 */
static const char *
skip_punctuation(const char *at)
{
	pg_wchar code = code_point(first_character(at));

	if ((*at != '\0' && strchr(",:;!-", *at) != NULL) || code == 0x2013 ||
		code == 0x2014 || (code >= 0x2066 && code <= 0x2069) ||
		code == 0x3001 || code == 0xFF0C || code == 0xFF1A || code == 0xFFFC)
		return at + first_character(at).length;
	return at;
}

static const char *
skip_name(const char *at, const char *name)
{
	size_t length = strlen(name);

	return pg_strncasecmp(at, name, length) == 0 &&
				   !is_handle_character(at[length])
			   ? at + length
			   : at;
}

/* The longest name, since one may start another. */
static const char *
skip_known_name(const char *at, List *names)
{
	const char *start = is_at_sign(at) ? at + first_character(at).length : at;
	const char *end = start;
	ListCell *cell;

	foreach(cell, names)
		end = Max(end, skip_name(start, lfirst(cell)));
	return end > start ? end : at;
}

/* Bit i of *unclosed says that the rest of the text never closes markup i. */
static const char *
skip_markup(const char *at, uint32 *unclosed)
{
	for (size_t i = 0; i < lengthof(markups); i++)
	{
		size_t length = strlen(markups[i].open);
		const char *close;

		if ((*unclosed & (1U << i)) != 0 ||
			strncmp(at, markups[i].open, length) != 0)
			continue;
		close = strstr(at + length, markups[i].close);
		if (close != NULL)
			return close + strlen(markups[i].close);
		*unclosed |= 1U << i;
	}
	return at;
}

static const char *
skip_word(const char *at)
{
	while (!ends_word(at) && *at != '/')
		at += first_character(at).length;
	return at;
}

/* Where a display name ends is not marked. A word in lower case is past it. */
static const char *
skip_at_name(const char *at)
{
	if (!is_at_sign(at))
		return at;
	at = skip_word(at);
	for (int words = 1; words < MAX_NAME_WORDS; words++)
	{
		at = skip_blanks(at);
		if (!IS_HIGHBIT_SET(*at) && !isupper((unsigned char) *at) &&
			!isdigit((unsigned char) *at))
			break;
		at = skip_word(at);
	}
	return at;
}

static const char *
skip_mentions(const char *at, List *names)
{
	uint32 unclosed = 0;

	for (at = skip_blanks(at); *at != '/' && *at != '\0';)
	{
		const char *end = skip_markup(at, &unclosed);

		CHECK_FOR_INTERRUPTS();
		if (end == at)
			end = skip_at_name(at);
		if (end == at)
			end = skip_punctuation(at);
		end = Max(end, skip_known_name(at, names));
		if (end == at)
			break;
		at = skip_blanks(end);
	}
	return at;
}

/* Takes what follows a command. With no handle declared, any could be ours. */
static bool
names_another_bot(const char *at, const char *bot_handle)
{
	return at[0] == '@' && is_handle_character(at[1]) &&
		   bot_handle[0] != '\0' && skip_name(at + 1, bot_handle) == at + 1;
}

Bytes
leading_command(Bytes body, const char *bot_handle, List *agent_names)
{
	const char *start =
		skip_mentions(bytes_to_cstring(body),
					  lappend(list_copy(agent_names), pstrdup(bot_handle)));
	const char *end = start;

	if (*start != '/')
		return NULL_BYTES;
	while (!ends_word(end) && *end != '@' && *end != '<')
	{
		end += first_character(end).length;
		if (end - start > MAX_ID_BYTES)
			return NULL_BYTES;
	}
	if (names_another_bot(end, bot_handle))
		return NULL_BYTES;
	return (Bytes){start, (int) (end - start)};
}

PG_FUNCTION_INFO_V1(wicket_is_command_word);
Datum
wicket_is_command_word(PG_FUNCTION_ARGS)
{
	Bytes word = bytes_of_datum(PG_GETARG_DATUM(0));

	PG_RETURN_BOOL(bytes_equal(leading_command(word, "", NIL), word));
}
