/*
 * payload.h
 *		The limit on a payload's size.
 */
#ifndef WICKET_PAYLOAD_H
#define WICKET_PAYLOAD_H

#include "utils/jsonb.h"

/* A message's text has the same limit. */
#define MAX_PAYLOAD_BYTES ((Size) 1024 * 1024)

/* Detoasts a payload; raises if it is past the limit. */
extern Jsonb *payload_of_datum(Datum datum);

/* Also raises for one that is small as stored but huge as text: 1e100000. */
extern void payload_check_text_size(Jsonb *payload);

#endif
