/*
 * code.c
 *		The live state of an access code, as cached.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "codes/code.h"
#include "codes/columns.h"
#include "codes/owner.h"
#include "core/cache.h"
#include "core/clock.h"
#include "core/fmgr_utils.h"
#include "core/jsonb_utils.h"

static const IndexName codes = {PUBLIC_SCHEMA, "access_codes_pkey"};
static const IndexName secrets = {PRIVATE_SCHEMA, "code_secrets_pkey"};
static const IndexName usage = {PRIVATE_SCHEMA, "capability_usage_pkey"};

static void
add_quotas(NameMapBuilder *quotas, Jsonb *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue value;
	Bytes name = NULL_BYTES;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		int32 quota = 0;

		if (token == WJB_KEY)
			name = json_bytes(&value);
		if (token != WJB_VALUE)
			continue;
		if (value.type == jbvNumeric)
			quota = DatumGetInt32(DirectFunctionCall1(
				numeric_int4, NumericGetDatum(value.val.numeric)));
		name_map_add(quotas, name, BYTES_OF(quota));
	}
}

static void
read_code(RowScan *scan, Code *code)
{
	Bytes owner_id = scan_bytes(scan, "owner_id");
	bool is_active = bytes_are(scan_bytes(scan, "status"), "active");

	check_id(owner_id, "owner id");
	memcpy(code->owner_id, owner_id.data, owner_id.length);
	code->owner_id_length = owner_id.length;
	code->id = *DatumGetUUIDP(scan_value(scan, "id"));
	code->active_until = is_active ? scan_expiry(scan, "expires_at") : NEVER;
	code->max_members = column_limit(scan, "max_members");
	code->max_turns = column_limit(scan, "max_turns");
	code->turns_per_period = column_limit(scan, "turns_per_period");
	if (code->turns_per_period != NO_LIMIT)
		code->period = *DatumGetIntervalP(scan_value(scan, "period"));
}

static bool
load_code(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = PointerGetDatum(id.data);
	NameMapBuilder quotas = {0};
	Code code = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &secrets, 1, &key))
		return false;
	code.generation = DatumGetInt64(scan_value(&scan, "generation"));
	code.admits = !scan_is_null(&scan, "hash");
	scan_end(&scan);

	if (!scan_one(&scan, reader, &codes, 1, &key))
		return false;
	read_code(&scan, &code);
	add_quotas(&quotas, DatumGetJsonbP(scan_value(&scan, "quotas")));
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &code, sizeof(code));
	code.quotas = name_map_append(value, &quotas);
	memcpy(value->data, &code, sizeof(code));
	return true;
}

static const CacheKind code_kind = {"code", load_code};

void
code_init(void)
{
	cache_register_kind(&code_kind);
}

const Code *
active_code(Bytes code_id)
{
	const Code *code =
		code_id.length == UUID_LEN ? cache_get(&code_kind, code_id) : NULL;

	if (code == NULL || !is_in_future(code->active_until) ||
		enabled_owner(code_owner_id(code)) == NULL)
		return NULL;
	return code;
}

static int64
uses_before_counters(const Code *code, Bytes capability_id)
{
	Datum keys[] = {UUIDPGetDatum(&code->id), bytes_to_datum(capability_id)};
	int64 used = 0;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	if (scan_one(&scan, &reader, &usage, lengthof(keys), keys))
	{
		used = DatumGetInt64(scan_value(&scan, "used"));
		scan_end(&scan);
	}
	reader_close(&reader);
	return used;
}

static const NameEntry *
find_quota(const Code *code, NameKey capability_id)
{
	return name_map_find(name_map_at(code, code->quotas), capability_id);
}

Charge *
quota_charge(const Code *code, NameKey capability_id)
{
	const NameEntry *quota = find_quota(code, capability_id);
	Charge *charge = palloc(sizeof(Charge));

	*charge = (Charge){
		code->id,
		bytes_of_cstring(psprintf("calls of %.*s", capability_id.name.length,
								  capability_id.name.data)),
		int64_to_numeric(1)};
	if (quota != NULL)
		charge->up_to =
			int64_to_numeric(*(const int32 *) entry_value(quota).data -
							 uses_before_counters(code, capability_id.name));
	return charge;
}

/* Usage is not cached, or each call would invalidate every session's cache. */
bool
quota_is_used_up(const Code *code, NameKey capability_id)
{
	return find_quota(code, capability_id) != NULL &&
		   !charges_fit(list_make1(quota_charge(code, capability_id)));
}

PG_FUNCTION_INFO_V1(wicket_active_code);
Datum
wicket_active_code(PG_FUNCTION_ARGS)
{
	const Code *code;

	cache_refresh();
	code = active_code(PG_GETARG_UUID_BYTES(0));
	if (code == NULL)
		PG_RETURN_NULL();

	return result_row(
		fcinfo,
		(Datum[]){Int64GetDatum(code->generation), BoolGetDatum(code->admits),
				  TimestampTzGetDatum(code->active_until),
				  Int32GetDatum(code->max_members),
				  Int32GetDatum(code->max_turns),
				  Int32GetDatum(code->turns_per_period),
				  IntervalPGetDatum(&code->period)},
		(bool[]){false, false, false, code->max_members == NO_LIMIT,
				 code->max_turns == NO_LIMIT,
				 code->turns_per_period == NO_LIMIT,
				 code->turns_per_period == NO_LIMIT});
}
