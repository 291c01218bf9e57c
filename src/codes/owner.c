/*
 * owner.c
 *		The catalog of capabilities, and each owner's live settings, as cached.
 */
#include "postgres.h"

#include "access/grants.h"
#include "codes/columns.h"
#include "codes/owner.h"

static const IndexName capabilities = {PUBLIC_SCHEMA, "capabilities_pkey"};
static const IndexName owners = {PUBLIC_SCHEMA, "owners_pkey"};
static const IndexName epochs = {PRIVATE_SCHEMA, "owner_epochs_pkey"};
static const IndexName switch_offs = {PRIVATE_SCHEMA, "switch_offs_pkey"};
static const IndexName settings = {PUBLIC_SCHEMA, "capability_settings_pkey"};
static const IndexName connectors = {PUBLIC_SCHEMA, "connectors_pkey"};
static const IndexName skills = {PUBLIC_SCHEMA, "skills_owner_id_id_key"};
static const IndexName servers = {PUBLIC_SCHEMA, "mcp_servers_owner_id_id_key"};

static bool
load_catalog(Reader *reader, Bytes key, StringInfo value)
{
	NameMapBuilder all = {0};
	NameMapBuilder always = {0};
	NameMapBuilder required = {0};
	Catalog catalog = {0};
	RowScan scan;

	scan_begin(&scan, reader, &capabilities, 0, NULL);
	while (scan_next(&scan))
	{
		Bytes id = scan_bytes(&scan, "id");
		List *names = column_array(&scan, "requires");
		ListCell *cell;

		name_map_add(&all, id, NULL_BYTES);
		if (DatumGetBool(scan_value(&scan, "always")))
			name_map_add(&always, id, NULL_BYTES);
		foreach(cell, names)
			name_map_add(&required, id, *(Bytes *) lfirst(cell));
	}
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &catalog, sizeof(catalog));
	catalog.capabilities = name_map_append(value, &all);
	catalog.always = name_map_append(value, &always);
	catalog.connectors = name_map_append(value, &required);
	memcpy(value->data, &catalog, sizeof(catalog));
	return true;
}

/* Lists the owner's rows whose flag is as wanted; by id if name is NULL. */
static NameMapOffset
append_flagged(StringInfo value, Reader *reader, const IndexName *index,
			   Datum owner_id, const char *name, const char *flag, bool wanted)
{
	NameMapBuilder names = {0};
	RowScan scan;

	scan_begin(&scan, reader, index, 1, &owner_id);
	while (scan_next(&scan))
	{
		pg_uuid_t id;

		if (DatumGetBool(scan_value(&scan, flag)) != wanted)
			continue;
		if (name != NULL)
			name_map_add(&names, scan_bytes(&scan, name), NULL_BYTES);
		else if (column_uuid(&scan, "id", &id))
			name_map_add(&names, BYTES_OF(id), NULL_BYTES);
	}
	scan_end(&scan);
	return name_map_append(value, &names);
}

static NameMapOffset
append_switch_offs(StringInfo value, Reader *reader, Datum owner_id)
{
	NameMapBuilder all = {0};
	RowScan scan;

	scan_begin(&scan, reader, &switch_offs, 1, &owner_id);
	while (scan_next(&scan))
	{
		SwitchOff off = {
			DatumGetInt64(scan_value(&scan, "epoch")),
			DatumGetInt64(scan_value(&scan, "epoch_while_always")),
		};

		name_map_add(&all, scan_bytes(&scan, "capability_id"), BYTES_OF(off));
	}
	scan_end(&scan);
	return name_map_append(value, &all);
}

static bool
load_owner(Reader *reader, Bytes owner_id, StringInfo value)
{
	Datum key = bytes_to_datum(owner_id);
	Owner owner = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &epochs, 1, &key))
		return false;
	owner.epoch = DatumGetInt64(scan_value(&scan, "epoch"));
	owner.oldest_live_epoch =
		DatumGetInt64(scan_value(&scan, "oldest_live_epoch"));
	scan_end(&scan);

	if (!scan_one(&scan, reader, &owners, 1, &key))
		return false;
	owner.max_public_turns = column_limit(&scan, "max_public_turns");
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &owner, sizeof(owner));
	owner.switch_offs = append_switch_offs(value, reader, key);
	owner.disabled = append_flagged(value, reader, &settings, key,
									"capability_id", "enabled", false);
	owner.connected = append_flagged(value, reader, &connectors, key, "name",
									 "connected", true);
	owner.skills =
		append_flagged(value, reader, &skills, key, NULL, "enabled", true);
	owner.mcp_servers =
		append_flagged(value, reader, &servers, key, NULL, "enabled", true);
	memcpy(value->data, &owner, sizeof(owner));
	return true;
}

static const CacheKind catalog_kind = {"capabilities", load_catalog};
static const CacheKind owner_kind = {"owner", load_owner};

void
owner_init(void)
{
	cache_register_kind(&catalog_kind);
	cache_register_kind(&owner_kind);
}

const Catalog *
capability_catalog(void)
{
	return cache_get(&catalog_kind, bytes_of_cstring(""));
}

const Owner *
enabled_owner(Bytes owner_id)
{
	return user_is_enabled(owner_id, VIEW_LATEST)
			   ? cache_get(&owner_kind, owner_id)
			   : NULL;
}

PG_FUNCTION_INFO_V1(wicket_owner_epoch);
Datum
wicket_owner_epoch(PG_FUNCTION_ARGS)
{
	const Owner *owner;

	cache_refresh();
	owner = enabled_owner(PG_GETARG_BYTES(0));
	if (owner == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(owner->epoch);
}

PG_FUNCTION_INFO_V1(wicket_max_public_turns);
Datum
wicket_max_public_turns(PG_FUNCTION_ARGS)
{
	const Owner *owner;

	cache_refresh();
	owner = enabled_owner(PG_GETARG_BYTES(0));
	if (owner != NULL && owner->max_public_turns == NO_LIMIT)
		PG_RETURN_NULL();
	PG_RETURN_INT32(owner != NULL ? owner->max_public_turns : 0);
}
