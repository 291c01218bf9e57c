/*
 * bytes.h
 *		A pointer and a length, so that checks need not copy their arguments.
 */
#ifndef WICKET_BYTES_H
#define WICKET_BYTES_H

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "core/compat.h"

typedef struct Bytes
{
	const char *data; /* not terminated; NULL stands for SQL NULL */
	int length;
} Bytes;

#define NULL_BYTES ((Bytes){NULL, 0})
#define BYTES_OF(object) ((Bytes){(const char *) &(object), sizeof(object)})

static inline bool
is_toasted(Datum datum)
{
	return VARATT_IS_COMPRESSED(DatumGetPointer(datum)) ||
		   VARATT_IS_EXTERNAL(DatumGetPointer(datum));
}

/* The contents of a text or bytea that is not toasted. */
static inline Bytes
bytes_in_place(Datum datum)
{
	Pointer value = DatumGetPointer(datum);

	return (Bytes){VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value)};
}

/* The contents of a text or bytea, detoasted if necessary. */
static inline Bytes
bytes_of_datum(Datum datum)
{
	if (unlikely(is_toasted(datum)))
		datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
	return bytes_in_place(datum);
}

#define PG_GETARG_BYTES(n) \
	(PG_ARGISNULL(n) ? NULL_BYTES : bytes_of_datum(PG_GETARG_DATUM(n)))

static inline Bytes
bytes_of_uuid(Datum datum)
{
	return (Bytes){DatumGetPointer(datum), UUID_LEN};
}

#define PG_GETARG_UUID_BYTES(n) \
	(PG_ARGISNULL(n) ? NULL_BYTES : bytes_of_uuid(PG_GETARG_DATUM(n)))

static inline Bytes
bytes_of_cstring(const char *string)
{
	return string ? (Bytes){string, (int) strlen(string)} : NULL_BYTES;
}

/* Copies into a text or bytea. */
static inline Datum
bytes_to_datum(Bytes bytes)
{
	return PointerGetDatum(cstring_to_text_with_len(bytes.data, bytes.length));
}

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.length == b.length &&
		   (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool
bytes_are(Bytes bytes, const char *word)
{
	return bytes_equal(bytes, bytes_of_cstring(word));
}

/* A palloc'd copy. NULL_BYTES gives an empty string. */
static inline char *
bytes_to_cstring(Bytes bytes)
{
	return pnstrdup(bytes.data ? bytes.data : "", bytes.length);
}

/* A palloc'd copy of text. NULL_BYTES stays as it is. */
static inline Bytes
bytes_copy(Bytes text)
{
	return text.data ? (Bytes){bytes_to_cstring(text), text.length} : text;
}

/* The position of a name in an enum's array of names, or -1. */
static inline int
name_position(Bytes name, const char *const *names, int count)
{
	for (int i = 0; i < count; i++)
		if (bytes_are(name, names[i]))
			return i;
	return -1;
}

#endif
