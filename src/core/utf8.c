/*
 * utf8.c
 *		Converts untrusted text from the database's encoding to UTF-8.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"

#include "core/utf8.h"

static bool
is_ascii(Bytes text)
{
	for (int i = 0; i < text.length; i++)
		if (IS_HIGHBIT_SET(text.data[i]))
			return false;
	return true;
}

Bytes
as_utf8(Bytes text)
{
	int encoding = GetDatabaseEncoding();
	Size size = (Size) text.length * MAX_CONVERSION_GROWTH + 1;
	Oid conversion;
	char *utf8;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || is_ascii(text))
		return text;

	conversion = FindDefaultConversionProc(encoding, PG_UTF8);
	utf8 = palloc(size);
	if (!OidIsValid(conversion) ||
		pg_do_encoding_conversion_buf(
			conversion, encoding, PG_UTF8, (uint8 *) text.data, text.length,
			(uint8 *) utf8, (int) size, true) != text.length)
		return NULL_BYTES;
	return bytes_of_cstring(utf8);
}

pg_wchar
code_point(Bytes character)
{
	unsigned char padded[MAX_MULTIBYTE_CHAR_LEN] = {0};
	Bytes utf8;

	if (!IS_HIGHBIT_SET(*character.data))
		return (pg_wchar) *character.data;
	if (GetDatabaseEncoding() == PG_SQL_ASCII ||
		(utf8 = as_utf8(character)).data == NULL)
		return 0;

	memcpy(padded, utf8.data, Min(utf8.length, MAX_MULTIBYTE_CHAR_LEN));
	if (utf8.data != character.data)
		pfree(unconstify(char *, utf8.data));
	return utf8_to_unicode(padded);
}
