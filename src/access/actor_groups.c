/*
 * actor_groups.c
 *		The groups in which an actor holds a permission.
 *
 * One check goes up the tree from its group. A scan asks about every row, and
 * would load the ancestry of each group in the table. So once it has asked
 * enough questions to pay for it, we go down the tree from the actor's grants
 * instead, and keep the answers until anything in the cache or the binding
 * changes.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "access/actor_groups.h"
#include "core/blank.h"
#include "core/clock.h"

/* A statement seldom asks about more permissions than this. */
#define MEMO_COUNT 4

#define CHECKS_BEFORE_LISTING 32

/* An estimate is made at each binding, so it stops here. */
#define MAX_GROUPS_TO_ESTIMATE 256

/* Memoizes the current actor's policy checks of one permission. */
typedef struct PermissionMemo
{
	uint64 generation; /* of the cache */
	ActorKind kind;	   /* SET ROLE changes it within a generation */
	MemoryContext memory;
	Bytes name; /* of the permission, as it was asked for */
	Permission permission;
	TimestampTz everywhere_until;
	int64 checks;
	int64 next_listing; /* the value of checks at which to try listing */
	/* Maps each group to a TimestampTz; NULL until they are listed. */
	const NameMap *groups;
} PermissionMemo;

typedef struct GrantedGroups
{
	const Permission *permission;
	int64 limit;
	NameMapBuilder groups;
	bool is_global;
} GrantedGroups;

static bool
add_granted_group(const HeldGrant *grant, void *arg)
{
	GrantedGroups *granted_groups = arg;

	if (!role_has(grant->role, granted_groups->permission) ||
		!is_in_future(grant->until))
		return false;
	granted_groups->is_global = grant->group_id.length == 0;
	name_map_add(&granted_groups->groups, grant->group_id, NULL_BYTES);
	return granted_groups->is_global ||
		   granted_groups->groups.count > granted_groups->limit;
}

/* Appends each name of a map once, unless another map has it. */
static bool
append_names(List **names, const NameMap *map, const NameMap *unless_in,
			 int64 limit)
{
	const NameEntry *entry = NULL;

	while ((entry = name_map_next(map, entry)) != NULL)
	{
		NameKey *name;

		if (!entry->is_latest ||
			(unless_in != NULL &&
			 name_map_find(unless_in, entry_key(entry)) != NULL))
			continue;
		if (list_length(*names) >= limit)
			return false;
		name = palloc(sizeof(NameKey));
		*name = entry_key(entry);
		*names = lappend(*names, name);
	}
	return true;
}

/* Asks about a group that no grant or token names, and so about every group. */
static TimestampTz
everywhere_until(const Actor *actor, const Permission *permission, View view)
{
	return permission_until(actor, permission, &(Ancestry){1, {GLOBAL_KEY}},
							view);
}

bool
list_candidate_groups(const Actor *actor, const Permission *permission,
					  int64 limit, List **groups)
{
	GrantedGroups granted_groups = {permission, limit};
	const NameMap *granted;

	*groups = NIL;
	report_grants(grants_of_actor(actor, VIEW_LATEST), NULL, VIEW_LATEST,
				  add_granted_group, &granted_groups);
	if (granted_groups.is_global ||
		is_in_future(everywhere_until(actor, permission, VIEW_LATEST)))
		return append_names(groups, all_groups(), NULL, limit);

	if (actor->kind == ACTOR_AGENT)
		name_map_add(&granted_groups.groups, actor->agent_group_id, NULL_BYTES);
	granted = name_map_create(&granted_groups.groups, CurrentMemoryContext);
	if (!append_names(groups, granted, NULL, limit) ||
		granted_groups.groups.count > limit)
		return false;

	/*
	 * The list grows as it is read. A group has one parent, so none comes
	 * twice.
	 */
	for (int i = 0; i < list_length(*groups); i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!append_names(groups,
						  group_children(*(NameKey *) list_nth(*groups, i)),
						  granted, limit))
			return false;
	}
	return true;
}

uint32
estimate_group_count(const Actor *actor, const Permission *permission)
{
	const Grantee *grantee = grants_of_actor(actor, VIEW_LATEST);
	uint32 count;
	List *groups;
	ListCell *cell;

	if (is_in_future(everywhere_until(actor, permission, VIEW_LATEST)))
		return EVERY_GROUP;
	if (list_candidate_groups(actor, permission, MAX_GROUPS_TO_ESTIMATE,
							  &groups))
		return Max(list_length(groups), 1);

	/*
	 * The groups that were not reached may still be children of those that
	 * were.
	 */
	count = grantee != NULL ? grantee->grant_count : 0;
	foreach(cell, groups)
		count += name_map_count(group_children(*(NameKey *) lfirst(cell)));
	return Max(count, MAX_GROUPS_TO_ESTIMATE);
}

/* A NULL group asks about every group that exists. */
static TimestampTz
until_in_view(const Actor *actor, const Permission *permission, Bytes group_id,
			  View view)
{
	Ancestry ancestry;

	if (group_id.data == NULL)
		return everywhere_until(actor, permission, view);
	return group_ancestry(group_id, view, &ancestry)
			   ? permission_until(actor, permission, &ancestry, view)
			   : NEVER;
}

static pg_attribute_always_inline TimestampTz
until_in_both_views(UntilInView until, const Actor *actor,
					const Permission *permission, Bytes id)
{
	TimestampTz latest = until(actor, permission, id, VIEW_LATEST);
	TimestampTz at_snapshot;

	if (latest == NEVER || !IsolationUsesXactSnapshot())
		return latest;
	at_snapshot = until(actor, permission, id, VIEW_AT_SNAPSHOT);
	return Min(latest, at_snapshot);
}

pg_noinline TimestampTz
policy_until(UntilInView callback, const Actor *actor,
			 const Permission *permission, Bytes id)
{
	TimestampTz until;

	do
		until = until_in_both_views(callback, actor, permission, id);
	while (cache_needs_retry());
	return until;
}

static pg_noinline void
reset_memo(PermissionMemo *memo, const Actor *actor, Bytes name)
{
	MemoryContext caller;

	memo->generation = 0;
	if (memo->memory == NULL)
		memo->memory = AllocSetContextCreate(
			TopMemoryContext, "pg_wicket actor's groups", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(memo->memory);

	caller = MemoryContextSwitchTo(memo->memory);
	*memo = (PermissionMemo){.kind = actor->kind,
							 .memory = memo->memory,
							 .name = {bytes_to_cstring(name), name.length},
							 .next_listing = CHECKS_BEFORE_LISTING};
	memo->permission = permission_named(memo->name);
	MemoryContextSwitchTo(caller);

	memo->everywhere_until =
		policy_until(until_in_view, actor, &memo->permission, NULL_BYTES);
	memo->generation = cache_generation;
}

static inline PermissionMemo *
memo_for(const Actor *actor, Bytes name)
{
	static PermissionMemo memos[MEMO_COUNT];
	static int last_reset = 0;
	int i;

	/* A memo keeps its name, so a long one is first cut to what it means. */
	if (unlikely(name.length > MAX_ID_BYTES))
		name = id_fits(trim_space(name)) ? trim_space(name) : NULL_BYTES;

	for (i = 0; i < MEMO_COUNT && memos[i].generation == cache_generation; i++)
		if (memos[i].kind == actor->kind && bytes_equal(memos[i].name, name))
			return &memos[i];

	last_reset = i < MEMO_COUNT ? i : (last_reset + 1) % MEMO_COUNT;
	reset_memo(&memos[last_reset], actor, name);
	return &memos[last_reset];
}

/* Leaves memo->groups NULL if they are more than the limit. */
static pg_noinline void
list_groups(PermissionMemo *memo, const Actor *actor, int64 limit)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "pg_wicket list of groups",
							  ALLOCSET_DEFAULT_SIZES));
	NameMapBuilder held;
	List *candidates;
	bool is_complete;
	ListCell *cell;

	do
	{
		held = (NameMapBuilder){0};
		is_complete =
			list_candidate_groups(actor, &memo->permission, limit, &candidates);
		foreach(cell, is_complete ? candidates : NIL)
		{
			Bytes id = ((NameKey *) lfirst(cell))->name;
			TimestampTz until = until_in_both_views(until_in_view, actor,
													&memo->permission, id);

			CHECK_FOR_INTERRUPTS();
			if (until != NEVER)
				name_map_add(&held, id, BYTES_OF(until));
		}
	} while (cache_needs_retry());

	if (is_complete)
		memo->groups = name_map_create(&held, memo->memory);
	memo->next_listing = limit * 2;
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static inline bool
exists_in_both_views(Bytes group_id)
{
	return group_exists(group_id, VIEW_LATEST) &&
		   (!IsolationUsesXactSnapshot() ||
			group_exists(group_id, VIEW_AT_SNAPSHOT));
}

bool
current_actor_holds(const Actor *actor, Bytes permission, Bytes group_id)
{
	PermissionMemo *memo = memo_for(actor, permission);
	const NameEntry *entry;

	if (actor->kind == ACTOR_OPERATOR)
		return is_in_future(memo->everywhere_until);
	if (!id_fits(group_id))
		return false;

	if (is_in_future(memo->everywhere_until))
		return exists_in_both_views(group_id);

	if (memo->groups == NULL && ++memo->checks >= memo->next_listing)
		list_groups(memo, actor, memo->checks);
	if (memo->groups == NULL)
		return is_in_future(
			policy_until(until_in_view, actor, &memo->permission, group_id));

	entry = name_map_find(memo->groups, name_key(group_id));
	return entry != NULL &&
		   is_in_future(*(const TimestampTz *) entry_value(entry).data);
}

List *
current_actor_groups(const Actor *actor, Bytes permission)
{
	const NameEntry *entry = NULL;
	const NameMap *groups;
	PermissionMemo *memo;
	bool is_everywhere;
	List *ids = NIL;

	memo = memo_for(actor, permission);
	is_everywhere = is_in_future(memo->everywhere_until);
	if (!is_everywhere && memo->groups == NULL)
		list_groups(memo, actor, PG_INT32_MAX);

	groups = is_everywhere ? all_groups() : memo->groups;
	while ((entry = name_map_next(groups, entry)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_everywhere
				? exists_in_both_views(entry_name(entry))
				: is_in_future(*(const TimestampTz *) entry_value(entry).data))
			ids = lappend(ids,
						  DatumGetPointer(bytes_to_datum(entry_name(entry))));
	}
	return ids;
}
