/*
 * grants.c
 *		What each user has been granted, as cached.
 *
 * A user's entry holds all its grants, so that one look-up answers for every
 * group, and a change concerns one key.
 */
#include "postgres.h"

#include "access/grants.h"
#include "access/notable_users.h"
#include "core/actor.h"

static bool
load_user(Reader *reader, Bytes user_id, StringInfo value)
{
	UserGrants user = {0};
	IdSetBuilder groups;

	id_set_begin(&groups, WITH_GRANTS, cache_max_value_size());
	if (!read_user(reader, user_id, user_may_be_notable(user_id),
				   &user.standing, &groups))
		return false;
	appendBinaryStringInfo(value, (char *) &user, offsetof(UserGrants, groups));
	id_set_finish(&groups, value);
	return true;
}

static const CacheKind user_kind = {"user", load_user};

const UserGrants *
user_grants(Bytes user_id, View view)
{
	return id_fits(user_id) ? cache_get_in_view(&user_kind, user_id, view)
							: NULL;
}

GroupGrant
uncached_group_grant(Bytes user_id, Bytes group_id, View view)
{
	GroupGrant grant;
	Reader reader;

	if (view == VIEW_LATEST)
		reader_open_latest(&reader);
	else
		reader_open_transaction(&reader);
	grant = read_grant(&reader, user_id, group_id);
	reader_close(&reader);
	return grant;
}

List *
groups_granted_to(const UserGrants *user, Bytes user_id)
{
	return user->groups.is_complete ? id_set_ids(&user->groups)
									: list_granted_groups(user_id);
}

List *
groups_with_role(const UserGrants *user)
{
	List *groups = NIL;
	ListCell *cell;

	foreach(cell, id_set_ids(&user->groups))
	{
		Bytes id = bytes_of_datum(PointerGetDatum(lfirst(cell)));

		if (id_set_grant(&user->groups, id).admin_until != NEVER)
			groups = lappend(groups, lfirst(cell));
	}
	return groups;
}

bool
user_is_enabled(Bytes user_id)
{
	const UserGrants *user = user_grants(user_id, VIEW_LATEST);

	return user != NULL && !user->standing.is_disabled;
}

static TimestampTz
check_user(const Actor *actor)
{
	return user_is_enabled(actor->user_id) ? FOREVER : NEVER;
}

static TimestampTz
check_agent(const Actor *actor)
{
	if (!group_exists(actor->agent_group_id, VIEW_LATEST))
		return NEVER;
	return actor->user_id.data == NULL ? FOREVER : check_user(actor);
}

void
grants_init(void)
{
	cache_register_kind(&user_kind);
	actor_add_check(ACTOR_USER, check_user);
	actor_add_check(ACTOR_AGENT, check_agent);
}
