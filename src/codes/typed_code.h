/*
 * typed_code.h
 *		An access code as people type it.
 */
#ifndef WICKET_TYPED_CODE_H
#define WICKET_TYPED_CODE_H

#include "mb/pg_wchar.h"

#include "core/bytes.h"

/* A code is a label, a dash and a secret in hex. */
#define SECRET_DIGITS 16
#define MAX_LABEL_LENGTH 12

/*
 * A code point as ASCII, if it is a wide form, a blank or punctuation. The
 * next two take its result.
 */
extern pg_wchar plain_character(pg_wchar character);
extern bool is_ignored_in_code(pg_wchar plain);
extern bool is_secret_digit(char plain);

/*
 * Copies typed, which is UTF-8, in half-width upper case and without spaces,
 * punctuation and invisible marks. Returns the length, which is no more than
 * it was.
 */
extern int clean_typed_code(Bytes typed, char *clean);

#endif
