/*
 * frozen_role.c
 *		What a frozen role grants, as cached.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "codes/columns.h"
#include "codes/frozen_role.h"
#include "core/jsonb_utils.h"

const IndexName snapshots_by_id = {PRIVATE_SCHEMA, "snapshots_pkey"};

static JsonbValue *
field(const JsonbValue *object, const char *key)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));

	if (object->type != jbvBinary ||
		!jsonb_find_key(object->val.binary.data, bytes_of_cstring(key), value))
		elog(ERROR, "snapshot lacks field \"%s\"", key);
	return value;
}

static pg_uuid_t
item_id(const JsonbValue *item)
{
	pg_uuid_t id;

	if (!parse_uuid(json_bytes(field(item, "id")), &id))
		elog(ERROR, "snapshot holds a malformed id");
	return id;
}

/* The item's detail is an object with only the one key. */
static void
add_item(NameMapBuilder *items, const JsonbValue *item, const char *key)
{
	JsonbPair pair = {
		.key = {.type = jbvString,
				.val.string = {.len = (int) strlen(key), .val = pstrdup(key)}},
		.value = *field(item, key),
	};
	JsonbValue object = {.type = jbvObject,
						 .val.object = {.nPairs = 1, .pairs = &pair}};
	Jsonb *detail = JsonbValueToJsonb(&object);
	Size size = offsetof(FrozenItem, detail) + VARSIZE(detail);
	FrozenItem *frozen = palloc(size);

	CHECK_FOR_INTERRUPTS();
	frozen->id = item_id(item);
	memcpy(frozen->detail, detail, VARSIZE(detail));
	name_map_add(items, json_bytes(field(item, "name")),
				 (Bytes){(const char *) frozen, (int) size});
	pfree(frozen);
	pfree(detail);
}

static void
add_skills(NameMapBuilder *skills, NameMapBuilder *grants, RowScan *scan)
{
	Jsonb *all = DatumGetJsonbP(scan_value(scan, "skills"));
	NameMapBuilder denied = {0};
	NameMapOffset denied_at;
	StringInfoData scratch;

	initStringInfo(&scratch);
	add_column_names(&denied, scan, "denied_skills");
	denied_at = name_map_append(&scratch, &denied);

	for (uint32 i = 0; i < JB_ROOT_COUNT(all); i++)
	{
		JsonbValue *skill = getIthJsonbValueFromContainer(&all->root, i);
		JsonbContainer *tools = field(skill, "allowed_tools")->val.binary.data;
		pg_uuid_t id = item_id(skill);

		if (name_map_has(scratch.data, denied_at, name_key(BYTES_OF(id))))
			continue;
		add_item(skills, skill, "prompt");
		for (uint32 j = 0; j < JsonContainerSize(tools); j++)
			name_map_add(grants,
						 json_bytes(getIthJsonbValueFromContainer(tools, j)),
						 BYTES_OF(id));
	}
}

static void
add_servers(NameMapBuilder *servers, RowScan *scan)
{
	Jsonb *all = DatumGetJsonbP(scan_value(scan, "mcp_servers"));

	for (uint32 i = 0; i < JB_ROOT_COUNT(all); i++)
		add_item(servers, getIthJsonbValueFromContainer(&all->root, i), "url");
}

static bool
load_snapshot(Reader *reader, Bytes id, StringInfo value)
{
	Datum key = PointerGetDatum(id.data);
	NameMapBuilder grants = {0};
	NameMapBuilder denials = {0};
	NameMapBuilder skills = {0};
	NameMapBuilder servers = {0};
	FrozenRole role = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &snapshots_by_id, 1, &key))
		return false;
	add_skills(&skills, &grants, &scan);
	add_servers(&servers, &scan);
	add_column_names(&grants, &scan, "capabilities");
	add_column_names(&denials, &scan, "denied_capabilities");
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &role, sizeof(role));
	role.grants = name_map_append(value, &grants);
	role.denials = name_map_append(value, &denials);
	role.skills = name_map_append(value, &skills);
	role.mcp_servers = name_map_append(value, &servers);
	memcpy(value->data, &role, sizeof(role));
	return true;
}

static const CacheKind snapshot_kind = {"snapshot", load_snapshot};

void
frozen_role_init(void)
{
	cache_register_kind(&snapshot_kind);
}

const FrozenRole *
frozen_role(const pg_uuid_t *snapshot_id)
{
	return cache_get(&snapshot_kind, BYTES_OF(*snapshot_id));
}
