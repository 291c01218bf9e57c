/*
 * size_limits.c
 *		Default limits on the size of text, JSON and arrays.
 *
 * JSON is measured as text, without spaces or escapes. That is the size that a
 * caller knows, and 1e100000 is small in any other form.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/fmgr_utils.h"
#include "core/ids.h"
#include "core/size_limits.h"

#define MAX_JSON_DEPTH 100
#define MAX_ARRAY_ELEMENTS 10000
#define MAX_ARRAY_BYTES (16 * MAX_VALUE_BYTES)

/* At worst "1," takes 12 bytes as jsonb. */
#define MAX_JSONB_BYTES (8 * MAX_VALUE_BYTES)

static void
check_limit(Size amount, int limit, const char *unit, const char *what)
{
	if (amount > (Size) limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is too large", what),
				errdetail("The limit is %d %s.", limit, unit),
				errhint("Store the content elsewhere, and pass its id or its "
						"hash."));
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

Jsonb *
limited_jsonb(Datum datum, const char *what)
{
	Jsonb *json;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue value;
	Size size = 0;
	Size depth = 0;

	if (toast_raw_datum_size(datum) > (Size) MAX_JSONB_BYTES)
		check_limit(SIZE_MAX, MAX_VALUE_BYTES, "bytes of JSON", what);
	json = DatumGetJsonbP(datum);
	iterator = JsonbIteratorInit(&json->root);

	/* Each token brings one bracket, comma or colon; the last has none. */
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT)
			check_limit(++depth, MAX_JSON_DEPTH, "levels of nesting", what);
		else if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
			depth--;
		else
			size += scalar_text_size(&value);
		check_limit(size++, MAX_VALUE_BYTES, "bytes of JSON", what);
	}
	return json;
}

static void
check_size(Datum datum, Oid type, const char *what)
{
	if (type == JSONBOID)
		(void) limited_jsonb(datum, what);
	else if (type == TEXTOID || type == BYTEAOID)
		check_limit(toast_raw_datum_size(datum) - VARHDRSZ, MAX_VALUE_BYTES,
					"bytes", what);
	else if (type_is_array(type))
	{
		ArrayType *array;

		check_limit(toast_raw_datum_size(datum), MAX_ARRAY_BYTES, "bytes",
					what);
		array = DatumGetArrayTypeP(datum);
		check_limit(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)),
					MAX_ARRAY_ELEMENTS, "elements", what);
	}
}

PG_FUNCTION_INFO_V1(wicket_check_size);
Datum
wicket_check_size(PG_FUNCTION_ARGS)
{
	check_size(PG_GETARG_DATUM(0), get_fn_expr_argtype(fcinfo->flinfo, 0),
			   text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(wicket_check_bytes);
Datum
wicket_check_bytes(PG_FUNCTION_ARGS)
{
	if (!PG_ARGISNULL(0))
		check_length((int) toast_raw_datum_size(PG_GETARG_DATUM(0)) - VARHDRSZ,
					 PG_GETARG_INT32(1), bytes_to_cstring(PG_GETARG_BYTES(2)),
					 NULL);
	PG_RETURN_BOOL(true);
}

static bool
is_unchanged(const TriggerData *data, AttrNumber column, Datum value)
{
	bool was_null;
	Datum old;

	if (!TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		return false;
	old = heap_getattr(data->tg_trigtuple, column,
					   RelationGetDescr(data->tg_relation), &was_null);
	return !was_null && datumIsEqual(old, value, false, -1);
}

/*
 * BEFORE INSERT OR UPDATE. Unlike a constraint, this lets a row from before the
 * limits be restored, and be updated in its other columns.
 */
PG_FUNCTION_INFO_V1(wicket_limit_row);
Datum
wicket_limit_row(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	TupleDesc tupdesc = RelationGetDescr(data->tg_relation);
	HeapTuple row = TRIGGER_FIRED_BY_UPDATE(data->tg_event)
						? data->tg_newtuple
						: data->tg_trigtuple;

	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event))
		elog(ERROR, "trigger must be fired for each row");

	for (int i = 0; i < tupdesc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(tupdesc, i);
		bool isnull;
		Datum value = heap_getattr(row, column->attnum, tupdesc, &isnull);

		if (!isnull && column->attlen == -1 &&
			!is_unchanged(data, column->attnum, value))
			check_size(value, column->atttypid, NameStr(column->attname));
	}
	return PointerGetDatum(row);
}
