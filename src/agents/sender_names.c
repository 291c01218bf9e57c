/*
 * sender_names.c
 *		Users' display names, as cached, since most messages repeat one.
 *
 * They are apart from a user's grants, which a miss reads from indexes alone.
 */
#include "postgres.h"

#include "agents/sender_names.h"
#include "core/cache.h"

static const IndexName users_by_id = {PUBLIC_SCHEMA, "users_pkey"};

static bool
load_name(Reader *reader, Bytes user_id, StringInfo value)
{
	return scan_copy_text(reader, &users_by_id, user_id, "display_name", value);
}

static const CacheKind name_kind = {"user_name", load_name};

bool
user_has_name(Bytes user_id, Bytes name)
{
	const char *stored = cache_get(&name_kind, user_id);

	return stored != NULL && bytes_are(name, stored);
}

void
sender_names_init(void)
{
	cache_register_kind(&name_kind);
}
