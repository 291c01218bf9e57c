/*
 * agent_scope.c
 *		What an agent may reach: its scope, and the agents that it may message.
 *
 * A query would read these under the transaction's snapshot, and so let a
 * REPEATABLE READ transaction keep a right that has since been taken away.
 */
#include "postgres.h"

#include "agents/agent_scope.h"
#include "core/cache.h"

/* Ranks the scopes, narrowest first. The table's CHECK says which are valid. */
static const char *const scope_names[] = {"disabled", "group", "global"};

/* For a group that has no row, and so no column default. */
#define DEFAULT_SCOPE 1

static const IndexName configs_by_group = {PUBLIC_SCHEMA,
										   "container_configs_pkey"};
static const IndexName destinations_by_target = {
	PUBLIC_SCHEMA, "agent_destinations_agent_idx"};
static const IndexName policies_by_pair = {PUBLIC_SCHEMA,
										   "agent_message_policies_pkey"};

/* An unknown name is the narrowest scope. */
static int
scope_named(Bytes name)
{
	int scope = name_position(name, scope_names, lengthof(scope_names));

	return Max(scope, 0);
}

static bool
load_scope(Reader *reader, Bytes agent_group_id, StringInfo value)
{
	Datum key = bytes_to_datum(agent_group_id);
	int scope = DEFAULT_SCOPE;
	RowScan scan;

	scan_begin(&scan, reader, &configs_by_group, 1, &key);
	if (scan_next(&scan))
		scope = scope_named(scan_bytes(&scan, "cli_scope"));
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &scope, sizeof(scope));
	return true;
}

static const CacheKind scope_kind = {"cli_scope", load_scope};

void
agent_scope_init(void)
{
	cache_register_kind(&scope_kind);
}

PG_FUNCTION_INFO_V1(wicket_cli_scope_of);
Datum
wicket_cli_scope_of(PG_FUNCTION_ARGS)
{
	Bytes group = PG_GETARG_BYTES(0);
	int latest;
	int at_snapshot;

	cache_refresh();
	latest = *(const int *) cache_get(&scope_kind, group);
	at_snapshot = *(const int *) cache_get_at_snapshot(&scope_kind, group);
	PG_RETURN_TEXT_P(cstring_to_text(scope_names[Min(latest, at_snapshot)]));
}

/*
 * Reads both tables under one snapshot, since a destination and its policy are
 * written together.
 */
PG_FUNCTION_INFO_V1(wicket_message_approver);
Datum
wicket_message_approver(PG_FUNCTION_ARGS)
{
	Datum from = bytes_to_datum(PG_GETARG_BYTES(0));
	Datum to = bytes_to_datum(PG_GETARG_BYTES(1));
	Datum approver;
	bool has_destination;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	has_destination = scan_finds_any(&reader, &destinations_by_target, 2,
									 (Datum[]){to, from});

	scan_begin(&scan, &reader, &policies_by_pair, 2, (Datum[]){from, to});
	approver = bytes_to_datum(scan_next(&scan) ? scan_bytes(&scan, "approver")
											   : bytes_of_cstring(""));
	scan_end(&scan);
	reader_close(&reader);

	if (!has_destination)
		PG_RETURN_NULL();
	return approver;
}
