/*
 * ids.c
 *		What an id or a name may be.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "core/ids.h"

bool
has_control_character(Bytes string)
{
	const unsigned char *bytes = (const unsigned char *) string.data;
	bool is_utf8 = GetDatabaseEncoding() == PG_UTF8;

	for (int i = 0; i < string.length; i++)
	{
		if (bytes[i] < 0x20 || bytes[i] == 0x7F)
			return true;

		/* U+0080 to U+009F, which terminals and logs act on too */
		if (is_utf8 && bytes[i] == 0xC2 && i + 1 < string.length &&
			bytes[i + 1] < 0xA0)
			return true;
	}
	return false;
}

/* The messages leave the value out: it may be huge, or a misplaced secret. */
void
check_id(Bytes id, const char *what)
{
	if (id.data == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be null", what));
	if (id.length == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be empty", what));
	if (id.length > MAX_ID_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is too long", what),
				errdetail("It has %d bytes, and the limit is %d.", id.length,
						  MAX_ID_BYTES));
	if (has_control_character(id))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must not contain control characters", what),
			errhint("Look for a line end or a tab that was copied with it."));
}

PG_FUNCTION_INFO_V1(wicket_check_id);
Datum
wicket_check_id(PG_FUNCTION_ARGS)
{
	check_id(PG_GETARG_BYTES(0),
			 PG_ARGISNULL(1) ? "id" : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_BOOL(true);
}
