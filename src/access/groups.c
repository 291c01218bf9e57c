/*
 * groups.c
 *		Which agent groups exist, as cached.
 *
 * A group has an entry of its own, which is cheap to load. An owner's scan asks
 * about a group per row, and is better served by one compact set of them all.
 */
#include "postgres.h"

#include "access/grant_rows.h"
#include "access/groups.h"
#include "core/ids.h"
#include "core/summary.h"

static bool
load_group(Reader *reader, Bytes group_id, StringInfo value)
{
	return read_group(reader, group_id);
}

static bool
load_set(Reader *reader, bool as_uuids, StringInfo value)
{
	IdSetBuilder groups;

	id_set_begin(&groups, WITHOUT_GRANTS, cache_max_value_size());
	read_all_groups(reader, as_uuids, &groups);
	id_set_finish(&groups, value);
	return true;
}

static bool
load_all_ids(Reader *reader, Bytes key, StringInfo value)
{
	return load_set(reader, false, value);
}

static bool
load_all_uuids(Reader *reader, Bytes key, StringInfo value)
{
	return load_set(reader, true, value);
}

static const CacheKind group_kind = {"agent_group", load_group};
static Summary all_ids = SUMMARY("all_agent_groups", load_all_ids);
static Summary all_uuids = SUMMARY("all_agent_group_uuids", load_all_uuids);

static const IdSet *
if_complete(const IdSet *set)
{
	return set != NULL && set->is_complete ? set : NULL;
}

const IdSet *
set_of_all_groups(bool as_uuids)
{
	return if_complete(
		summary_get_at_snapshot(as_uuids ? &all_uuids : &all_ids));
}

bool
group_exists(Bytes group_id, View view)
{
	const IdSet *all;

	if (!id_fits(group_id))
		return false;
	all = view == VIEW_LATEST ? if_complete(summary_get(&all_ids))
							  : set_of_all_groups(false);
	return all != NULL ? id_set_has(all, group_id)
					   : cache_get_in_view(&group_kind, group_id, view) != NULL;
}

List *
all_groups(void)
{
	const IdSet *all = if_complete(summary_require(&all_ids));

	return all != NULL ? id_set_ids(all) : list_all_groups();
}

void
groups_init(void)
{
	cache_register_kind(&group_kind);
	cache_register_kind(&all_ids.kind);
	cache_register_kind(&all_uuids.kind);
}
