/*
 * jsonb_utils.h
 *		Small helpers for reading and making jsonb.
 */
#ifndef WICKET_JSONB_UTILS_H
#define WICKET_JSONB_UTILS_H

#include "utils/fmgrprotos.h"
#include "utils/jsonb.h"

#include "core/bytes.h"

static inline Datum
parse_jsonb(const char *text)
{
	return DirectFunctionCall1(jsonb_in, CStringGetDatum(text));
}

/* False if the key is missing or NULL, or the container is not an object. */
static inline bool
jsonb_find_key(JsonbContainer *object, Bytes key, JsonbValue *value)
{
	return key.data != NULL && JsonContainerIsObject(object) &&
		   getKeyJsonValueFromContainer(object, key.data, key.length, value) !=
			   NULL;
}

/* The text of a jbvString. */
static inline Bytes
json_bytes(const JsonbValue *string)
{
	return (Bytes){string->val.string.val, string->val.string.len};
}

#endif
