/*
 * channels.c
 *		What each chat adapter has declared, as cached.
 */
#include "postgres.h"

#include "agents/channels.h"
#include "core/cache.h"

static const IndexName channels_by_type = {PUBLIC_SCHEMA, "channels_pkey"};

static void
set_namespace(Channel *channel, Bytes name)
{
	memcpy(channel->user_namespace, name.data, Min(name.length, MAX_ID_BYTES));
}

/* An undeclared channel has threads if its messages come with thread ids. */
static bool
load_channel(Reader *reader, Bytes channel_type, StringInfo value)
{
	Datum key = bytes_to_datum(channel_type);
	Channel channel = {true, true, true};
	RowScan scan;

	scan_begin(&scan, reader, &channels_by_type, 1, &key);
	if (scan_next(&scan))
	{
		channel.supports_threads =
			DatumGetBool(scan_value(&scan, "supports_threads"));
		channel.dm_threads = DatumGetBool(scan_value(&scan, "dm_threads"));
		channel.group_threads =
			DatumGetBool(scan_value(&scan, "group_threads"));
		set_namespace(&channel, scan_bytes(&scan, "user_namespace"));
	}
	else
		set_namespace(&channel, channel_type);
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &channel, sizeof(channel));
	return true;
}

static const CacheKind channel_kind = {"channel", load_channel};

void
channels_init(void)
{
	cache_register_kind(&channel_kind);
}

void
channel_get(Bytes channel_type, Channel *channel)
{
	cache_refresh();
	*channel = *(const Channel *) cache_get(&channel_kind, channel_type);
}

void
check_channel_name(Bytes name, const char *what)
{
	check_id(name, what);
	if (name.data != NULL && memchr(name.data, ':', name.length) != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not contain a colon", what),
				errhint("Name a second bot on one platform by its instance."));
}

PG_FUNCTION_INFO_V1(wicket_check_channel_name);
Datum
wicket_check_channel_name(PG_FUNCTION_ARGS)
{
	check_channel_name(PG_GETARG_BYTES(0),
					   PG_ARGISNULL(1) ? "name"
									   : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_BOOL(true);
}
