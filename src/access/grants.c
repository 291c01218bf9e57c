/*
 * grants.c
 *		What each user has been granted, and which groups exist, as cached.
 *
 * A user's entry holds all its grants, so that one look-up answers for every
 * group, and a change concerns one key.
 *
 * A group has an entry of its own, which is cheap to load. An owner's scan asks
 * about a group per row, and is better served by one compact set of them all.
 * Any new group evicts that, so it is loaded only after enough questions.
 */
#include "postgres.h"

#include "access/grants.h"
#include "core/actor.h"

#define QUESTIONS_WORTH_ALL_GROUPS 256
#define NO_KEY ((Bytes){"", 0})

/* The set of all groups, or NULL, as of a generation of the cache. */
static const GroupSet *every_group;
static uint64 every_group_generation = 0;
static int questions_without_every_group = 0;

static bool
load_user(Reader *reader, Bytes user_id, StringInfo value)
{
	UserGrants user = {0};
	GroupSetBuilder groups;

	group_set_begin(&groups);
	if (!read_user(reader, user_id, &user.standing, &groups))
		return false;
	appendBinaryStringInfo(value, (char *) &user, offsetof(UserGrants, groups));
	group_set_finish(&groups, value);
	return true;
}

static bool
load_group(Reader *reader, Bytes group_id, StringInfo value)
{
	return read_group(reader, group_id);
}

static bool
load_all_groups(Reader *reader, Bytes key, StringInfo value)
{
	GroupSetBuilder groups;

	group_set_begin(&groups);
	read_all_groups(reader, &groups);
	group_set_finish(&groups, value);
	return true;
}

static const CacheKind user_kind = {"user", load_user};
static const CacheKind group_kind = {"agent_group", load_group};
static const CacheKind all_groups_kind = {"all_agent_groups", load_all_groups};

static inline const void *
get_in_view(const CacheKind *kind, Bytes id, View view)
{
	if (!id_fits(id))
		return NULL;
	return view == VIEW_LATEST ? cache_get(kind, id)
							   : cache_get_at_snapshot(kind, id);
}

const UserGrants *
user_grants(Bytes user_id, View view)
{
	return get_in_view(&user_kind, user_id, view);
}

static pg_noinline void
look_for_every_group(void)
{
	every_group = cache_peek(&all_groups_kind, NO_KEY);
	if (every_group == NULL &&
		++questions_without_every_group >= QUESTIONS_WORTH_ALL_GROUPS)
	{
		questions_without_every_group = 0;
		every_group = cache_get(&all_groups_kind, NO_KEY);
	}
	every_group_generation = every_group != NULL ? cache_generation : 0;
}

bool
group_exists(Bytes group_id, View view)
{
	if (view == VIEW_LATEST && id_fits(group_id))
	{
		if (unlikely(every_group_generation != cache_generation))
			look_for_every_group();
		if (every_group != NULL && every_group->is_complete)
			return group_set_find(every_group, group_id) != NULL;
	}
	return get_in_view(&group_kind, group_id, view) != NULL;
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
	return user->groups.is_complete ? group_set_ids(&user->groups)
									: list_granted_groups(user_id);
}

List *
all_groups(void)
{
	const GroupSet *groups = cache_get(&all_groups_kind, NO_KEY);

	return groups->is_complete ? group_set_ids(groups) : list_all_groups();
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
	cache_register_kind(&group_kind);
	cache_register_kind(&all_groups_kind);
	actor_add_check(ACTOR_USER, check_user);
	actor_add_check(ACTOR_AGENT, check_agent);
}
