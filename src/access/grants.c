/*
 * grants.c
 *		What each user, team and agent has been granted, as cached.
 *
 * An entry holds only what its own rows say, and names its roles and teams. So
 * a change to a role, or to a team of any size, evicts one entry.
 */
#include "postgres.h"

#include "access/grants.h"
#include "core/actor.h"
#include "core/clock.h"

static const IndexName users_by_id = {PUBLIC_SCHEMA, "users_pkey"};
static const IndexName roles_by_user = {PUBLIC_SCHEMA, "user_roles_grant_key"};
static const IndexName groups_by_member = {
	PUBLIC_SCHEMA, "agent_group_members_pkey", COVERING};
static const IndexName teams_by_member = {PUBLIC_SCHEMA, "team_members_pkey",
										  COVERING};
static const IndexName teams_by_id = {PUBLIC_SCHEMA, "teams_pkey"};
static const IndexName roles_by_team = {PUBLIC_SCHEMA, "team_roles_pkey"};
static const IndexName roles_by_agent = {PUBLIC_SCHEMA,
										 "agent_roles_grant_key"};

static ActorCheckHook next_check_hook;

typedef struct GranteeBuilder
{
	Grantee grantee;
	NameMapBuilder grants;
	NameMapBuilder teams;
} GranteeBuilder;

/*
 * The Bloom filter's two bits, from parts of the hash that a small NameMap
 * does not use.
 */
static inline uint64
filter_bits(NameKey group_id)
{
	return UINT64CONST(1) << (group_id.hash >> 26) |
		   UINT64CONST(1) << (group_id.hash >> 20 & 63);
}

static void
read_grants(Reader *reader, const IndexName *index, Datum id,
			GranteeBuilder *builder)
{
	RowScan scan;

	scan_begin(&scan, reader, index, 1, &id);
	while (scan_next(&scan))
	{
		Grant grant = {scan_expiry(&scan, "expires_at"),
					   role_of_row(&scan, index == &groups_by_member)};
		Bytes group_id = scan_bytes(&scan, "agent_group_id");
		Bytes stored = BYTES_OF(grant);

		if (grant.role.built_in != CUSTOM_ROLE)
			stored.length = offsetof(Grant, role.id);
		name_map_add(&builder->grants, group_id, stored);
		builder->grantee.group_filter |= filter_bits(name_key(group_id));
		builder->grantee.has_global_grant |= group_id.data == NULL;
	}
	scan_end(&scan);
}

static bool
append_grantee(GranteeBuilder *builder, StringInfo value)
{
	append_zeros(value, sizeof(Grantee));
	builder->grantee.grant_count = builder->grants.count;

	/* The teams come first, since most checks read them. */
	if (builder->teams.count > 0)
		builder->grantee.teams = name_map_append(value, &builder->teams);
	builder->grantee.grants = name_map_append(value, &builder->grants);
	memcpy(value->data, &builder->grantee, sizeof(Grantee));
	return true;
}

static bool
load_user(Reader *reader, Bytes user_id, StringInfo value)
{
	Datum key = bytes_to_datum(user_id);
	GranteeBuilder user = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &users_by_id, 1, &key))
		return false;
	user.grantee.is_disabled = !scan_is_null(&scan, "disabled_at");
	scan_end(&scan);

	read_grants(reader, &roles_by_user, key, &user);
	read_grants(reader, &groups_by_member, key, &user);

	scan_begin(&scan, reader, &teams_by_member, 1, &key);
	while (scan_next(&scan))
	{
		TimestampTz until = scan_expiry(&scan, "expires_at");

		name_map_add(&user.teams, scan_bytes(&scan, "team_id"),
					 BYTES_OF(until));
	}
	scan_end(&scan);
	return append_grantee(&user, value);
}

/* A team is in its parent, as a user is in a team. */
static bool
load_team(Reader *reader, Bytes team_id, StringInfo value)
{
	Datum key = bytes_to_datum(team_id);
	const TimestampTz until = FOREVER;
	GranteeBuilder team = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &teams_by_id, 1, &key))
		return false;
	if (!scan_is_null(&scan, "parent_id"))
		name_map_add(&team.teams, scan_bytes(&scan, "parent_id"),
					 BYTES_OF(until));
	scan_end(&scan);

	read_grants(reader, &roles_by_team, key, &team);
	return append_grantee(&team, value);
}

static bool
load_agent(Reader *reader, Bytes agent_id, StringInfo value)
{
	GranteeBuilder agent = {0};

	read_grants(reader, &roles_by_agent, bytes_to_datum(agent_id), &agent);
	return append_grantee(&agent, value);
}

static const CacheKind user_kind = {"user", load_user};
static const CacheKind team_kind = {"team", load_team};
static const CacheKind agent_kind = {"agent", load_agent};

const Grantee *
user_grants(Bytes user_id, View view)
{
	return id_fits(user_id) ? cache_get_in_view(&user_kind, user_id, view)
							: NULL;
}

const Grantee *
agent_grants(Bytes agent_id, View view)
{
	return id_fits(agent_id) ? cache_get_in_view(&agent_kind, agent_id, view)
							 : NULL;
}

bool
user_is_enabled(Bytes user_id)
{
	const Grantee *user = user_grants(user_id, VIEW_LATEST);

	return user != NULL && !user->is_disabled;
}

/* What stays the same through one call of report_grants(). */
typedef struct Search
{
	const Ancestry *ancestry;
	View view;
	GrantCallback callback;
	void *arg;
} Search;

/*
 * Here and below, "membership" has the team through which the grantee was
 * reached, and the earliest expiry on the way to it.
 */
static inline bool
report_entry(const Search *search, const NameEntry *entry,
			 const HeldGrant *membership)
{
	const Grant *grant = (const Grant *) entry_value(entry).data;
	HeldGrant held = {role_get(&grant->role, search->view), entry_name(entry),
					  membership->team_id,
					  Min(membership->until, grant->until)};

	return search->callback(&held, search->arg);
}

static inline bool
report_grants_in(const Search *search, const Grantee *grantee, NameKey group_id,
				 const HeldGrant *membership)
{
	const NameMap *grants = name_map_at(grantee, grantee->grants);

	if ((filter_bits(group_id) & ~grantee->group_filter) != 0)
		return false;
	for (const NameEntry *entry = name_map_find(grants, group_id);
		 entry != NULL; entry = name_map_earlier(grants, entry))
		if (report_entry(search, entry, membership))
			return true;
	return false;
}

static inline bool
report_own_grants(const Search *search, const Grantee *grantee,
				  const HeldGrant *membership)
{
	const NameMap *grants = name_map_at(grantee, grantee->grants);
	const NameEntry *entry = NULL;

	if (grantee->grant_count == 0)
		return false;
	if (search->ancestry == NULL)
	{
		while ((entry = name_map_next(grants, entry)) != NULL)
			if (report_entry(search, entry, membership))
				return true;
		return false;
	}

	for (int i = 0; i < search->ancestry->depth; i++)
		if (report_grants_in(search, grantee, search->ancestry->groups[i],
							 membership))
			return true;
	return grantee->has_global_grant &&
		   report_grants_in(search, grantee, GLOBAL_KEY, membership);
}

static bool
report_with_teams(const Search *search, const Grantee *grantee,
				  const HeldGrant *membership, int depth)
{
	const NameMap *teams = name_map_at(grantee, grantee->teams);
	const NameEntry *entry = NULL;

	if (report_own_grants(search, grantee, membership))
		return true;
	if (grantee->teams == 0 || depth == MAX_TREE_DEPTH)
		return false;

	while ((entry = name_map_next(teams, entry)) != NULL)
	{
		const Grantee *team =
			cache_get_by_key(&team_kind, entry_key(entry), search->view);
		TimestampTz member_until =
			*(const TimestampTz *) entry_value(entry).data;

		if (team != NULL &&
			report_with_teams(
				search, team,
				&(HeldGrant){.team_id = entry_name(entry),
							 .until = Min(membership->until, member_until)},
				depth + 1))
			return true;
	}
	return false;
}

void
report_grants(const Grantee *grantee, const Ancestry *ancestry, View view,
			  GrantCallback callback, void *arg)
{
	if (grantee != NULL && !grantee->is_disabled)
		(void) report_with_teams(&(Search){ancestry, view, callback, arg},
								 grantee, &(HeldGrant){.until = FOREVER}, 0);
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

static TimestampTz
check_actor(const Actor *actor)
{
	switch (actor->kind)
	{
		case ACTOR_USER:
			return check_user(actor);
		case ACTOR_AGENT:
			return check_agent(actor);
		case ACTOR_HOST:
			return FOREVER;
		default:
			return next_check_hook(actor);
	}
}

void
grants_init(void)
{
	cache_register_kind(&user_kind);
	cache_register_kind(&team_kind);
	cache_register_kind(&agent_kind);
	next_check_hook = actor_check_hook;
	actor_check_hook = check_actor;
}
