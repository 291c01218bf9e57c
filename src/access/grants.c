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

/* The team through which a grantee is reached, and until when. */
typedef struct Membership
{
	Bytes team_id;
	TimestampTz until;
} Membership;

/* A Membership as it is cached. A team is in its parent, and in no other. */
typedef struct JoinedTeam
{
	CacheLink link;
	TimestampTz until;
	int32 id_offset; /* from the start of this struct */
	int32 id_length;
} JoinedTeam;

typedef struct GranteeBuilder
{
	Grantee grantee;
	NameMapBuilder grants;
	List *memberships;
} GranteeBuilder;

/* A key's bit in one word of the filter; a small NameMap uses the low bits. */
static inline int
filter_bit(NameKey group_id, int word)
{
	return group_id.hash >> (26 - 6 * word) & 63;
}

static void
add_to_filter(Grantee *grantee, NameKey group_id)
{
	grantee->group_filter[0] |= UINT64CONST(1) << filter_bit(group_id, 0);
	grantee->group_filter[1] |= UINT64CONST(1) << filter_bit(group_id, 1);
}

static inline bool
may_have_grant_in(const Grantee *grantee, NameKey group_id)
{
	return (grantee->group_filter[0] >> filter_bit(group_id, 0) &
			grantee->group_filter[1] >> filter_bit(group_id, 1) & 1) != 0;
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
		add_to_filter(&builder->grantee, name_key(group_id));
		builder->grantee.has_global_grant |= group_id.data == NULL;
	}
	scan_end(&scan);
}

static void
add_membership(GranteeBuilder *builder, Bytes team_id, TimestampTz until)
{
	Membership *membership = palloc(sizeof(Membership));

	*membership = (Membership){bytes_copy(team_id), until};
	builder->memberships = lappend(builder->memberships, membership);
}

static inline JoinedTeam *
teams_of(const Grantee *grantee)
{
	return (JoinedTeam *) (grantee + 1);
}

static bool
append_grantee(GranteeBuilder *builder, StringInfo value)
{
	Grantee *grantee = &builder->grantee;

	grantee->grant_count = builder->grants.count;
	grantee->team_count = list_length(builder->memberships);
	append_zeros(value,
				 sizeof(Grantee) + grantee->team_count * sizeof(JoinedTeam));
	for (int i = 0; i < grantee->team_count; i++)
	{
		const Membership *membership = list_nth(builder->memberships, i);
		JoinedTeam *team = &teams_of((Grantee *) value->data)[i];

		team->until = membership->until;
		team->id_offset = (int32) (value->data + value->len - (char *) team);
		team->id_length = membership->team_id.length;
		appendBinaryStringInfo(value, membership->team_id.data,
							   team->id_length);
	}
	grantee->grants = name_map_append(value, &builder->grants);
	memcpy(value->data, grantee, sizeof(Grantee));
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
		add_membership(&user, scan_bytes(&scan, "team_id"),
					   scan_expiry(&scan, "expires_at"));
	scan_end(&scan);
	return append_grantee(&user, value);
}

static bool
load_team(Reader *reader, Bytes team_id, StringInfo value)
{
	Datum key = bytes_to_datum(team_id);
	GranteeBuilder team = {0};
	RowScan scan;

	if (!scan_one(&scan, reader, &teams_by_id, 1, &key))
		return false;
	if (!scan_is_null(&scan, "parent_id"))
		add_membership(&team, scan_bytes(&scan, "parent_id"), FOREVER);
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
user_is_enabled(Bytes user_id, View view)
{
	const Grantee *user = user_grants(user_id, view);

	return user != NULL && !user->is_disabled;
}

/* What stays the same through one search of a grantee's grants. */
typedef struct Search
{
	const Ancestry *ancestry;
	View view;
	GrantCallback callback;
	void *arg;
} Search;

/*
 * The search is always inlined, so that granted_until() gets a copy with no
 * indirect call and nothing stored for fields that it does not read.
 */
static pg_attribute_always_inline bool
report_entry(Search search, const NameEntry *entry, Membership membership)
{
	const Grant *grant = (const Grant *) entry_value(entry).data;
	HeldGrant held = {role_get(&grant->role, search.view), entry_name(entry),
					  membership.team_id, Min(membership.until, grant->until)};

	return search.callback(&held, search.arg);
}

static pg_attribute_always_inline bool
report_grants_in(Search search, const Grantee *grantee, NameKey group_id,
				 Membership membership)
{
	const NameMap *grants = name_map_at(grantee, grantee->grants);

	for (const NameEntry *entry = name_map_find(grants, group_id);
		 entry != NULL; entry = name_map_earlier(grants, entry))
		if (report_entry(search, entry, membership))
			return true;
	return false;
}

static pg_attribute_always_inline bool
report_own_grants(Search search, const Grantee *grantee, Membership membership)
{
	const NameMap *grants = name_map_at(grantee, grantee->grants);
	const NameEntry *entry = NULL;

	if (search.ancestry == NULL)
	{
		while ((entry = name_map_next(grants, entry)) != NULL)
			if (report_entry(search, entry, membership))
				return true;
		return false;
	}

	for (int i = 0; i < search.ancestry->depth; i++)
		if (may_have_grant_in(grantee, search.ancestry->groups[i]) &&
			report_grants_in(search, grantee, search.ancestry->groups[i],
							 membership))
			return true;
	return grantee->has_global_grant &&
		   report_grants_in(search, grantee, GLOBAL_KEY, membership);
}

/* The grants of a team that the grantee is in, and of the teams above it. */
static pg_attribute_always_inline bool
report_team_grants(Search search, const JoinedTeam *joined)
{
	TimestampTz until = joined->until;

	for (int depth = 0; depth < MAX_TREE_DEPTH; depth++)
	{
		Bytes id = {(const char *) joined + joined->id_offset,
					joined->id_length};
		const Grantee *team =
			cache_follow(&joined->link, &team_kind, id, search.view);

		if (team != NULL &&
			report_own_grants(search, team, (Membership){id, until}))
			return true;
		if (team == NULL || team->team_count == 0)
			break;
		joined = teams_of(team);
	}
	return false;
}

static pg_attribute_always_inline void
search_grants(Search search, const Grantee *grantee)
{
	if (grantee == NULL || grantee->is_disabled ||
		report_own_grants(search, grantee, (Membership){.until = FOREVER}))
		return;
	for (uint32 i = 0; i < grantee->team_count; i++)
		if (report_team_grants(search, &teams_of(grantee)[i]))
			return;
}

void
report_grants(const Grantee *grantee, const Ancestry *ancestry, View view,
			  GrantCallback callback, void *arg)
{
	search_grants((Search){ancestry, view, callback, arg}, grantee);
}

typedef struct LongestGrant
{
	const Permission *permission;
	TimestampTz until;
} LongestGrant;

static inline bool
extend_until(const HeldGrant *grant, void *arg)
{
	LongestGrant *longest = arg;

	if (role_has(grant->role, longest->permission))
		longest->until = Max(longest->until, grant->until);
	return longest->until == FOREVER;
}

TimestampTz
granted_until(const Grantee *grantee, const Permission *permission,
			  const Ancestry *ancestry, View view)
{
	LongestGrant longest = {permission, NEVER};

	search_grants((Search){ancestry, view, extend_until, &longest}, grantee);
	return longest.until;
}

static TimestampTz
check_user(const Actor *actor)
{
	return user_is_enabled(actor->user_id, VIEW_LATEST) ? FOREVER : NEVER;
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
