/*
 * size_limits.h
 *		The limits on any value that has no lower one of its own.
 */
#ifndef WICKET_SIZE_LIMITS_H
#define WICKET_SIZE_LIMITS_H

#include "utils/jsonb.h"

/* Of a text, or of JSON as text. */
#define MAX_VALUE_BYTES (1024 * 1024)

/* Detoasts JSON; raises 54000 if it is too large or too deep. */
extern Jsonb *limited_jsonb(Datum datum, const char *what);

#endif
