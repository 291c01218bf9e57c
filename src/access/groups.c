/*
 * groups.c
 *		The tree of groups, as cached.
 *
 * A group's entry names all of its ancestors, so that a check makes one look-up
 * at any depth. A change to a group therefore evicts its whole subtree. The
 * writer finds that by the latest rows, and holds the lock on its organisation,
 * so no group can join the subtree unseen.
 *
 * A scan by an actor with a global role asks only whether each row's group
 * exists, and is served by one set of them all.
 */
#include "postgres.h"

#include "access/groups.h"
#include "core/cache_summary.h"
#include "core/ids.h"

#define GROUP_KIND "agent_group"

typedef struct Ancestor
{
	uint32 hash;
	int32 length;
} Ancestor;

typedef struct CachedGroup
{
	int32 ancestor_count;
	Ancestor ancestors[FLEXIBLE_ARRAY_MEMBER]; /* nearest first; ids follow */
} CachedGroup;

static const IndexName groups_by_id = {PUBLIC_SCHEMA, "agent_groups_pkey"};
static const IndexName group_ids = {PUBLIC_SCHEMA, "agent_groups_pkey",
									COVERING};
static const IndexName groups_by_parent = {
	PUBLIC_SCHEMA, "agent_groups_parent_id_idx", COVERING};
static const IndexName children_to_evict = {
	PUBLIC_SCHEMA, "agent_groups_parent_id_idx", COVERING, .is_local = true};

/* False for an unknown group. An organisation's parent is NULL. */
static bool
read_parent(Reader *reader, Bytes group_id, Bytes *parent)
{
	Datum key = bytes_to_datum(group_id);
	RowScan scan;

	if (!scan_one(&scan, reader, &groups_by_id, 1, &key))
		return false;
	*parent = bytes_copy(scan_bytes(&scan, "parent_id"));
	scan_end(&scan);
	return true;
}

static bool
load_group(Reader *reader, Bytes group_id, StringInfo value)
{
	Bytes above[MAX_TREE_DEPTH];
	CachedGroup *group;
	int count = 0;

	if (!read_parent(reader, group_id, &above[0]))
		return false;
	while (count < MAX_TREE_DEPTH - 1 && above[count].data != NULL &&
		   read_parent(reader, above[count], &above[count + 1]))
		count++;

	group = append_zeros(value, offsetof(CachedGroup, ancestors) +
									count * sizeof(Ancestor));
	group->ancestor_count = count;
	for (int i = 0; i < count; i++)
		group->ancestors[i] =
			(Ancestor){name_key(above[i]).hash, above[i].length};
	for (int i = 0; i < count; i++)
		appendBinaryStringInfo(value, above[i].data, above[i].length);
	return true;
}

/* The depth also ends a cycle, which a later trigger will refuse. */
static void
invalidate_subtree(Reader *reader, Bytes group_id, int depth)
{
	Datum key = bytes_to_datum(group_id);
	RowScan scan;

	scan_begin(&scan, reader, &children_to_evict, 1, &key);
	while (scan_next(&scan))
	{
		Bytes child = scan_bytes(&scan, "id");

		cache_invalidate_key(GROUP_KIND, child);
		if (depth < MAX_TREE_DEPTH)
			invalidate_subtree(reader, child, depth + 1);
	}
	scan_end(&scan);
}

static void
invalidate_descendants(Bytes group_id)
{
	Reader reader;

	reader_open_latest(&reader);
	invalidate_subtree(&reader, group_id, 2);
	reader_close(&reader);
}

static bool
load_ids(RowScan *scan, StringInfo value)
{
	NameMapBuilder ids = {0};

	while (scan_next(scan))
		name_map_add(&ids, scan_bytes(scan, "id"), NULL_BYTES);
	scan_end(scan);
	name_map_append(value, &ids);
	return true;
}

static bool
load_children(Reader *reader, Bytes group_id, StringInfo value)
{
	Datum key = bytes_to_datum(group_id);
	RowScan scan;

	scan_begin(&scan, reader, &groups_by_parent, 1, &key);
	return load_ids(&scan, value);
}

static bool
load_all(Reader *reader, Bytes key, StringInfo value)
{
	RowScan scan;

	scan_begin(&scan, reader, &group_ids, 0, NULL);
	return load_ids(&scan, value);
}

static const CacheKind group_kind = {GROUP_KIND, load_group,
									 invalidate_descendants};
static const CacheKind children_kind = {"child_groups", load_children};
static Summary all_ids = SUMMARY("all_agent_groups", load_all);

bool
group_ancestry(Bytes group_id, View view, Ancestry *ancestry)
{
	const CachedGroup *group;
	const char *id;

	ancestry->depth = 0;
	if (!id_fits(group_id))
		return false;

	ancestry->groups[0] = name_key(group_id);
	group = cache_get_by_key(&group_kind, ancestry->groups[0], view);
	if (group == NULL)
		return false;

	id = (const char *) &group->ancestors[group->ancestor_count];
	for (int i = 0; i < group->ancestor_count; i++)
	{
		ancestry->groups[i + 1] = (NameKey){{id, group->ancestors[i].length},
											group->ancestors[i].hash};
		id += group->ancestors[i].length;
	}
	ancestry->depth = group->ancestor_count + 1;
	return true;
}

Bytes
organisation_of(Bytes group_id)
{
	Ancestry ancestry;

	(void) group_ancestry(group_id, VIEW_LATEST, &ancestry);
	return ancestry_root(&ancestry);
}

bool
group_exists(Bytes group_id, View view)
{
	const NameMap *all;

	if (!id_fits(group_id))
		return false;
	all = view == VIEW_LATEST ? summary_get(&all_ids)
							  : summary_get_at_snapshot(&all_ids);
	return all != NULL ? name_map_find(all, name_key(group_id)) != NULL
					   : cache_get_in_view(&group_kind, group_id, view) != NULL;
}

const NameMap *
group_children(NameKey group_id)
{
	return cache_get_by_key(&children_kind, group_id, VIEW_LATEST);
}

const NameMap *
all_groups(void)
{
	return summary_require(&all_ids);
}

void
groups_init(void)
{
	cache_register_kind(&group_kind);
	cache_register_kind(&children_kind);
	cache_register_kind(&all_ids.kind);
}

PG_FUNCTION_INFO_V1(wicket_max_tree_depth);
Datum
wicket_max_tree_depth(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(MAX_TREE_DEPTH);
}
