/*
 * channels.c
 *		Cached channel declarations, and the user that each handle is linked
 *		to.
 */
#include "postgres.h"

#include "agents/channels.h"
#include "core/blank.h"
#include "core/cache.h"

static const IndexName channels_by_type = {PUBLIC_SCHEMA, "channels_pkey"};
static const IndexName instances_by_name = {PUBLIC_SCHEMA,
											"channel_instances_pkey"};
static const IndexName handles_by_id = {PUBLIC_SCHEMA, "linked_handles_pkey"};

/* Channels may have instances of the same name, so an entry holds several. */
typedef struct Instance
{
	char channel_type[MAX_ID_BYTES + 1]; /* empty after the last one */
	char user_namespace[MAX_ID_BYTES + 1];
	char bot_handle[MAX_ID_BYTES + 1];
} Instance;

/*
 * An undeclared channel has threads if its messages come with thread ids. It
 * has no row, so the generated columns' defaults cannot speak for it.
 */
static bool
load_channel(Reader *reader, Bytes channel_type, StringInfo value)
{
	Datum key = bytes_to_datum(channel_type);
	Channel channel = {true, true, true};
	RowScan scan;

	scan_begin(&scan, reader, &channels_by_type, 1, &key);
	channel.is_declared = scan_next(&scan);
	if (channel.is_declared)
	{
		channel.supports_threads =
			DatumGetBool(scan_value(&scan, "supports_threads"));
		channel.dm_threads = DatumGetBool(scan_value(&scan, "dm_threads"));
		channel.group_threads =
			DatumGetBool(scan_value(&scan, "group_threads"));
		scan_copy_id(&scan, "user_namespace", channel.user_namespace);
	}
	else
		memcpy(channel.user_namespace, channel_type.data,
			   Min(channel_type.length, MAX_ID_BYTES));
	scan_end(&scan);

	appendBinaryStringInfo(value, (char *) &channel, sizeof(channel));
	return true;
}

static bool
load_instances(Reader *reader, Bytes name, StringInfo value)
{
	Datum key = bytes_to_datum(name);
	RowScan scan;

	scan_begin(&scan, reader, &instances_by_name, 1, &key);
	while (scan_next(&scan))
	{
		Instance *instance = append_zeros(value, sizeof(Instance));

		scan_copy_id(&scan, "channel_type", instance->channel_type);
		scan_copy_id(&scan, "user_namespace", instance->user_namespace);
		scan_copy_id(&scan, "bot_handle", instance->bot_handle);
	}
	scan_end(&scan);
	append_zeros(value, sizeof(Instance));
	return true;
}

/* Empty for a handle that is not linked. */
static bool
load_linked_user(Reader *reader, Bytes id, StringInfo value)
{
	if (!scan_copy_text(reader, &handles_by_id, id, "user_id", value))
		appendStringInfoChar(value, '\0');
	return true;
}

static const CacheKind channel_kind = {"channel", load_channel};
static const CacheKind instance_kind = {"channel_instance", load_instances};
static const CacheKind handle_kind = {"linked_handle", load_linked_user};

void
channels_init(void)
{
	cache_register_kind(&channel_kind);
	cache_register_kind(&instance_kind);
	cache_register_kind(&handle_kind);
}

/* Raises unless name can be a channel type or a user namespace. */
static void
check_channel_name(Bytes name, const char *what)
{
	check_id(name, what);
	if (name.data != NULL && memchr(name.data, ':', name.length) != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not contain a colon", what),
				errhint("Name a second bot on one platform by its instance."));
}

/* A stored declaration with capitals keeps them, as its users' ids do. */
Bytes
channel_type_of(Bytes typed)
{
	Bytes folded = fold_name(typed);

	check_channel_name(trim_space(typed), "channel type");
	if (bytes_equal(folded, typed) || !id_fits(typed))
		return folded;

	cache_refresh();
	return ((const Channel *) cache_get(&channel_kind, typed))->is_declared
			   ? typed
			   : folded;
}

Bytes
instance_of(Bytes typed, Bytes typed_channel)
{
	Bytes instance = trim_space(typed);

	if (instance.length == 0 ||
		bytes_equal(instance, trim_space(typed_channel)))
		return channel_type_of(typed_channel);
	return instance;
}

void
channel_get(Bytes channel_type, Bytes instance_name, Channel *channel)
{
	cache_refresh();
	*channel = *(const Channel *) cache_get(&channel_kind, channel_type);

	for (const Instance *instance = cache_get(&instance_kind, instance_name);
		 instance->channel_type[0] != '\0'; instance++)
	{
		if (!bytes_are(channel_type, instance->channel_type))
			continue;
		if (instance->user_namespace[0] != '\0')
			strlcpy(channel->user_namespace, instance->user_namespace,
					sizeof(channel->user_namespace));
		strlcpy(channel->bot_handle, instance->bot_handle,
				sizeof(channel->bot_handle));
	}
}

static Bytes
handle_id(const Channel *channel, Bytes handle)
{
	StringInfoData id;

	initStringInfo(&id);
	appendStringInfoString(&id, channel->user_namespace);
	appendStringInfoChar(&id, ':');
	appendBinaryStringInfo(&id, handle.data, handle.length);
	check_id((Bytes){id.data, id.len}, "user id");
	return (Bytes){id.data, id.len};
}

Bytes
user_of_handle(const Channel *channel, Bytes handle)
{
	Bytes id = handle_id(channel, handle);
	const char *linked;

	cache_refresh();
	linked = cache_get(&handle_kind, id);
	return linked[0] != '\0' ? bytes_of_cstring(pstrdup(linked)) : id;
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

PG_FUNCTION_INFO_V1(wicket_channel_type_of);
Datum
wicket_channel_type_of(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(channel_type_of(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_instance_of);
Datum
wicket_instance_of(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(instance_of(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1)));
}

PG_FUNCTION_INFO_V1(wicket_namespace_of);
Datum
wicket_namespace_of(PG_FUNCTION_ARGS)
{
	Channel channel;

	channel_get(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1), &channel);
	PG_RETURN_TEXT_P(cstring_to_text(channel.user_namespace));
}

/*
 * Reads the arguments (channel_type, handle [, instance]). Routing takes "ana "
 * for someone other than "ana", as a platform may. Typed here, it is a slip.
 */
static Bytes
handle_from_call(FunctionCallInfo fcinfo, Channel *channel)
{
	Bytes channel_type = channel_type_of(PG_GETARG_BYTES(0));
	Bytes handle = PG_GETARG_BYTES(1);
	Bytes instance = instance_of(
		PG_NARGS() > 2 ? PG_GETARG_BYTES(2) : NULL_BYTES, PG_GETARG_BYTES(0));

	check_id(handle, "handle");
	if (trim_space(handle).length < handle.length)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("handle must not start or end with a space"),
				errhint("Look for a space that was copied with it."));
	check_id(instance, "instance");
	channel_get(channel_type, instance, channel);
	return handle;
}

PG_FUNCTION_INFO_V1(wicket_handle_id);
Datum
wicket_handle_id(PG_FUNCTION_ARGS)
{
	Channel channel;
	Bytes handle = handle_from_call(fcinfo, &channel);

	return bytes_to_datum(handle_id(&channel, handle));
}

PG_FUNCTION_INFO_V1(wicket_user_of_handle);
Datum
wicket_user_of_handle(PG_FUNCTION_ARGS)
{
	Channel channel;
	Bytes handle = handle_from_call(fcinfo, &channel);

	return bytes_to_datum(user_of_handle(&channel, handle));
}
