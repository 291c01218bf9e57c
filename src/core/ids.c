/*
 * ids.c
 *		What an id or a name may be.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "core/ids.h"

#define EACH_BYTE(value) (UINT64CONST(0x0101010101010101) * (value))

/* Eight bytes at a time, because a scan asks this of every row's URI. */
bool
is_printable_ascii(Bytes string)
{
	const int last = string.length - (int) sizeof(uint64);
	uint64 outside = 0;

	if (last < 0)
	{
		for (int i = 0; i < string.length; i++)
			outside |= string.data[i] < ' ' || string.data[i] > '~';
		return outside == 0;
	}
	for (int i = 0; i < string.length; i += sizeof(uint64))
	{
		uint64 word;

		/*
		 * A borrow or a carry can start only at a byte that is not printable.
		 */
		memcpy(&word, string.data + Min(i, last), sizeof(word));
		outside |= word | (word - EACH_BYTE(0x20)) | (word + EACH_BYTE(1));
	}
	return (outside & EACH_BYTE(0x80)) == 0;
}

bool
has_control_character(Bytes string)
{
	const unsigned char *bytes = (const unsigned char *) string.data;
	int encoding;
	bool is_iso_8859;

	if (is_printable_ascii(string))
		return false;

	encoding = GetDatabaseEncoding();
	is_iso_8859 = (encoding >= PG_LATIN1 && encoding <= PG_LATIN10) ||
				  (encoding >= PG_ISO_8859_5 && encoding <= PG_ISO_8859_8);
	for (int i = 0; i < string.length; i++)
	{
		if (bytes[i] < 0x20 || bytes[i] == 0x7F)
			return true;

		/* U+0080 to U+009F, which terminals and logs act on too */
		if (is_iso_8859 && bytes[i] >= 0x80 && bytes[i] < 0xA0)
			return true;
		if (encoding == PG_UTF8 && bytes[i] == 0xC2 && i + 1 < string.length &&
			bytes[i + 1] < 0xA0)
			return true;
	}
	return false;
}

bool
is_permission_name(Bytes name)
{
	return id_is_valid(name) && memchr(name.data, '*', name.length) == NULL &&
		   memchr(name.data, ',', name.length) == NULL;
}

void
check_length(int bytes, int max_bytes, const char *what, const char *hint)
{
	if (bytes > max_bytes)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is too long", what),
				errdetail("It has %d bytes, and the limit is %d.", bytes,
						  max_bytes),
				hint != NULL ? errhint("%s", hint) : 0);
}

/* The messages leave the value out: it may be huge, or a misplaced secret. */
void
check_id_within(Bytes id, int max_bytes, const char *what)
{
	if (id_is_valid_within(id, max_bytes))
		return;
	if (id.data == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be null", what),
				errhint("Look for an argument that was left out, or a lookup "
						"that found nothing."));
	if (id.length == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be empty", what),
				errhint("Look for a variable that was never set."));
	check_length(id.length, max_bytes, what, NULL);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must not contain control characters", what),
			errhint("Look for a line end or a tab that was copied with it."));
}

void
check_id(Bytes id, const char *what)
{
	check_id_within(id, MAX_ID_BYTES, what);
}

bool
is_listed(const char *list, const char *name)
{
	return strchr(name, ' ') == NULL &&
		   strstr(list, psprintf(" %s ", name)) != NULL;
}

PG_FUNCTION_INFO_V1(wicket_has_control_character);
Datum
wicket_has_control_character(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(has_control_character(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_check_id);
Datum
wicket_check_id(PG_FUNCTION_ARGS)
{
	check_id(PG_GETARG_BYTES(0),
			 PG_ARGISNULL(1) ? "id" : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_BOOL(true);
}

PG_FUNCTION_INFO_V1(wicket_is_valid_id);
Datum
wicket_is_valid_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(id_is_valid(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_is_permission_name);
Datum
wicket_is_permission_name(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_permission_name(PG_GETARG_BYTES(0)));
}
