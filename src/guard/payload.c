/*
 * payload.c
 *		The limit on a payload's size.
 *
 * It applies to the JSON text, without spaces or escapes, since that is the
 * size that a caller knows.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "guard/payload.h"

/* At worst "1," takes 12 bytes as jsonb. */
#define MAX_STORED_BYTES (8 * MAX_PAYLOAD_BYTES)

static void
report_too_large(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("payload is too large"),
			errdetail("The limit is %zu bytes of JSON.", MAX_PAYLOAD_BYTES),
			errhint("Store the content elsewhere, and put its hash in the "
					"payload."));
}

static Size
scalar_text_size(const JsonbValue *value)
{
	char *digits;
	Size size;

	if (value->type == jbvString)
		return (Size) value->val.string.len + 2;
	if (value->type != jbvNumeric)
		return value->type == jbvBool && !value->val.boolean ? strlen("false")
															 : strlen("true");

	digits = DatumGetCString(
		DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
	size = strlen(digits);
	pfree(digits);
	return size;
}

void
payload_check_text_size(Jsonb *payload)
{
	JsonbIterator *iterator = JsonbIteratorInit(&payload->root);
	JsonbIteratorToken token;
	JsonbValue value;
	Size size = 0;

	/* Each token brings one bracket, comma or colon; the last has none. */
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		size++;
		if (token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM)
			size += scalar_text_size(&value);
		if (size - 1 > MAX_PAYLOAD_BYTES)
			report_too_large();
	}
}

Jsonb *
payload_of_datum(Datum datum)
{
	Size stored_size = toast_raw_datum_size(datum);
	Jsonb *payload;

	if (stored_size > MAX_STORED_BYTES)
		report_too_large();
	payload = DatumGetJsonbP(datum);
	if (stored_size > MAX_PAYLOAD_BYTES)
		payload_check_text_size(payload);
	return payload;
}
