/*
 * size_limits.h
 *		Default limits on the size of text, JSON and arrays.
 */
#ifndef WICKET_SIZE_LIMITS_H
#define WICKET_SIZE_LIMITS_H

#include "utils/jsonb.h"

/* The limit for a text, or for JSON as text. */
#define MAX_VALUE_BYTES (1024 * 1024)

/* Detoasts JSON; raises 54000 if it is too large or too deep. */
extern Jsonb *limited_jsonb(Datum datum, const char *what);

#endif
