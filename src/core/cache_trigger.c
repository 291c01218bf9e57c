/*
 * cache_trigger.c
 *		The trigger that invalidates a changed row's key in every backend's
 *		cache.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "core/cache.h"
#include "core/fmgr_utils.h"

static void
invalidate(const char *kind_name, Bytes key)
{
	const CacheKind *kind = cache_kind_named(bytes_of_cstring(kind_name));

	cache_invalidate_key(kind_name, key);
	if (kind != NULL && kind->invalidate_dependents != NULL)
		kind->invalidate_dependents(key);
}

/* The cache key of a row: NULL if its key column is. */
static Bytes
cache_key_of(TriggerData *data, HeapTuple row)
{
	TupleDesc tupdesc = RelationGetDescr(data->tg_relation);
	AttrNumber column;
	int16 length;
	bool isnull;
	Datum value;

	if (row == NULL)
		return NULL_BYTES;
	if (data->tg_trigger->tgnargs < 2)
		return bytes_of_cstring("");

	column = column_number(tupdesc, data->tg_trigger->tgargs[1]);
	value = heap_getattr(row, column, tupdesc, &isnull);
	if (isnull)
		return NULL_BYTES;
	if (TupleDescAttr(tupdesc, column - 1)->attbyval)
		elog(ERROR, "cache key must be of type text, bytea or uuid");

	length = TupleDescAttr(tupdesc, column - 1)->attlen;
	return length < 0 ? bytes_of_datum(value)
					  : (Bytes){DatumGetPointer(value), length};
}

/* AFTER each row, or TRUNCATE. Arguments: the kind, and the key's column. */
PG_FUNCTION_INFO_V1(wicket_announce_change);
Datum
wicket_announce_change(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	Bytes key;
	Bytes new_key;

	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		data->tg_trigger->tgnargs == 0)
	{
		cache_invalidate_key(NULL, NULL_BYTES);
		return PointerGetDatum(NULL);
	}

	key = cache_key_of(data, data->tg_trigtuple);
	new_key = cache_key_of(data, data->tg_newtuple);
	if (key.data != NULL)
		invalidate(data->tg_trigger->tgargs[0], key);
	if (new_key.data != NULL &&
		(key.data == NULL || !bytes_equal(key, new_key)))
		invalidate(data->tg_trigger->tgargs[0], new_key);
	return PointerGetDatum(NULL);
}
