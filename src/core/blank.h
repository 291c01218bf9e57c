/*
 * blank.h
 *		White space and invisible characters in typed or pasted text.
 */
#ifndef WICKET_BLANK_H
#define WICKET_BLANK_H

#include "mb/pg_wchar.h"

#include "core/bytes.h"

/* The white space characters of ASCII. */
#define WHITE_SPACE " \t\n\v\f\r"

extern bool is_blank_code_point(pg_wchar code);

/* These take text in the database's encoding. */
extern Bytes character_at(Bytes text, int offset);
extern bool is_blank(Bytes character);
extern Bytes trim_space(Bytes text);

/* A typed name, trimmed and in lower case. */
extern Bytes fold_name(Bytes typed);

#endif
