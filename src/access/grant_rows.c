/*
 * grant_rows.c
 *		Reads users and their grants from the tables, with no cache.
 */
#include "postgres.h"

#include "access/grant_rows.h"

static const IndexName users_by_id = {PUBLIC_SCHEMA, "users_pkey", COVERING};
static const IndexName disabled_users = {PUBLIC_SCHEMA, "users_disabled_idx",
										 COVERING};
static const IndexName groups_by_id = {PUBLIC_SCHEMA, "agent_groups_pkey",
									   COVERING};
static const IndexName roles_by_user = {PUBLIC_SCHEMA, "user_roles_grant_key",
										COVERING};
static const IndexName roles_by_group = {PUBLIC_SCHEMA,
										 "user_roles_agent_group_id_idx"};
static const IndexName global_roles = {PUBLIC_SCHEMA, "user_roles_global_idx"};
static const IndexName members_by_user = {PUBLIC_SCHEMA,
										  "agent_group_members_pkey", COVERING};
static const IndexName members_by_group = {
	PUBLIC_SCHEMA, "agent_group_members_agent_group_id_idx", COVERING};

static const Standing no_standing = {NEVER};

static bool
lists_roles(const IndexName *index)
{
	return index != &members_by_user && index != &members_by_group;
}

/* What a role or a membership grants: in its group, or into standing. */
static GroupGrant
grant_of_row(RowScan *scan, bool is_role, Standing *standing)
{
	TimestampTz until = scan_expiry(scan, "expires_at");

	if (!is_role)
		return (GroupGrant){NEVER, until};
	if (!scan_is_null(scan, "agent_group_id"))
		return (GroupGrant){until, NEVER};

	if (bytes_are(scan_bytes(scan, "role"), "owner"))
		standing->is_owner = true;
	else
		standing->global_admin_until = until;
	return NO_GRANT;
}

static bool
has_entry(Reader *reader, const IndexName *index, Bytes id)
{
	Datum key = bytes_to_datum(id);

	return scan_finds_any(reader, index, 1, &key);
}

static void
read_groups(Reader *reader, const IndexName *index, Datum user_id,
			Standing *standing, IdSetBuilder *groups)
{
	bool is_role = lists_roles(index);
	RowScan scan;

	/* A global role may come last, and must not be missed. */
	scan_begin(&scan, reader, index, 1, &user_id);
	while ((is_role || groups->is_complete) && scan_next(&scan))
		id_set_add(groups, scan_bytes(&scan, "agent_group_id"),
				   grant_of_row(&scan, is_role, standing));
	scan_end(&scan);
}

bool
read_user(Reader *reader, Bytes user_id, bool may_be_notable,
		  Standing *standing, IdSetBuilder *groups)
{
	Datum key = bytes_to_datum(user_id);

	*standing = no_standing;
	if (may_be_notable)
	{
		read_groups(reader, &roles_by_user, key, standing, groups);
		standing->is_disabled = has_entry(reader, &disabled_users, user_id);
	}
	read_groups(reader, &members_by_user, key, standing, groups);

	/* A grant proves that its user exists, which saves a deep descent. */
	return groups->count > 0 || has_entry(reader, &users_by_id, user_id);
}

static void
read_every_entry(Reader *reader, const IndexName *index, const char *column,
				 IdCallback found, void *arg)
{
	RowScan scan;

	scan_begin(&scan, reader, index, 0, NULL);
	while (scan_next_entry(&scan))
		found(scan_bytes(&scan, column), arg);
	scan_end(&scan);
}

void
read_notable_users(Reader *reader, IdCallback found, void *arg)
{
	read_every_entry(reader, &roles_by_user, "user_id", found, arg);
	read_every_entry(reader, &disabled_users, "id", found, arg);
}

static TimestampTz
read_expiry(Reader *reader, const IndexName *index, const Datum *keys)
{
	RowScan scan;
	TimestampTz until;

	if (!scan_one(&scan, reader, index, 2, keys))
		return NEVER;
	until = scan_expiry(&scan, "expires_at");
	scan_end(&scan);
	return until;
}

GroupGrant
read_grant(Reader *reader, Bytes user_id, Bytes group_id)
{
	Datum keys[] = {bytes_to_datum(user_id), bytes_to_datum(group_id)};

	return (GroupGrant){read_expiry(reader, &roles_by_user, keys),
						read_expiry(reader, &members_by_user, keys)};
}

bool
read_group(Reader *reader, Bytes group_id)
{
	return has_entry(reader, &groups_by_id, group_id);
}

void
read_all_groups(Reader *reader, bool as_uuids, IdSetBuilder *groups)
{
	RowScan scan;

	scan_begin(&scan, reader, &groups_by_id, 0, NULL);
	while (groups->is_complete && scan_next(&scan))
	{
		Bytes id = scan_bytes(&scan, "id");
		pg_uuid_t uuid;

		if (!as_uuids)
			id_set_add(groups, id, NO_GRANT);
		else if (uuid_of_group_id(id, &uuid))
			id_set_add(groups, BYTES_OF(uuid), NO_GRANT);
	}
	scan_end(&scan);
}

/* Lists a Grantee for each row, named by column. A NULL key reads them all. */
static List *
append_grants(List *grants, Reader *reader, const IndexName *index, Bytes key,
			  const char *column)
{
	Datum key_datum = key.data ? bytes_to_datum(key) : (Datum) 0;
	bool is_role = lists_roles(index);
	RowScan scan;

	scan_begin(&scan, reader, index, key.data ? 1 : 0, &key_datum);
	while (scan_next(&scan))
	{
		Bytes id = scan_bytes(&scan, column);
		Grantee *row;

		if (id.data == NULL)
			continue;
		row = palloc(sizeof(Grantee) + id.length);
		row->id = (Bytes){memcpy(row + 1, id.data, id.length), id.length};
		row->standing = no_standing;
		row->grant = grant_of_row(&scan, is_role, &row->standing);
		grants = lappend(grants, row);
	}
	scan_end(&scan);
	return grants;
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	Bytes x = ((const Grantee *) lfirst(a))->id;
	Bytes y = ((const Grantee *) lfirst(b))->id;
	int order = memcmp(x.data, y.data, Min(x.length, y.length));

	return order != 0 ? order : x.length - y.length;
}

static List *
merge_by_id(List *grants)
{
	List *merged = NIL;
	Grantee *last = NULL;
	ListCell *cell;

	list_sort(grants, compare_ids);
	foreach(cell, grants)
	{
		Grantee *row = lfirst(cell);

		if (last == NULL || !bytes_equal(last->id, row->id))
		{
			merged = lappend(merged, last = row);
			continue;
		}
		group_grant_merge(&last->grant, row->grant);
		last->standing.is_owner |= row->standing.is_owner;
		last->standing.global_admin_until =
			Max(last->standing.global_admin_until,
				row->standing.global_admin_until);
	}
	return merged;
}

List *
list_grantees(Bytes group_id)
{
	List *users = NIL;
	Datum key = bytes_to_datum(group_id);
	Reader reader;
	RowScan scan;
	ListCell *cell;

	reader_open_latest(&reader);
	users = append_grants(users, &reader, &global_roles, NULL_BYTES, "user_id");
	users = append_grants(users, &reader, &roles_by_group, group_id, "user_id");
	users =
		append_grants(users, &reader, &members_by_group, group_id, "user_id");
	users = merge_by_id(users);

	scan_begin(&scan, &reader, &disabled_users, 1, &key);
	foreach(cell, users)
	{
		Grantee *user = lfirst(cell);

		scan_again(&scan, bytes_to_datum(user->id));
		user->standing.is_disabled = scan_next(&scan);
	}
	scan_end(&scan);
	reader_close(&reader);
	return users;
}

List *
read_granted_groups(Reader *reader, Bytes user_id)
{
	List *groups = NIL;
	ListCell *cell;

	groups = append_grants(groups, reader, &roles_by_user, user_id,
						   "agent_group_id");
	groups = append_grants(groups, reader, &members_by_user, user_id,
						   "agent_group_id");
	groups = merge_by_id(groups);
	foreach(cell, groups)
		lfirst(cell) =
			DatumGetPointer(bytes_to_datum(((Grantee *) lfirst(cell))->id));
	return groups;
}

List *
list_granted_groups(Bytes user_id)
{
	List *groups;
	Reader reader;

	reader_open_latest(&reader);
	groups = read_granted_groups(&reader, user_id);
	reader_close(&reader);
	return groups;
}

void
append_id(Bytes id, void *ids)
{
	*(List **) ids =
		lappend(*(List **) ids, DatumGetPointer(bytes_to_datum(id)));
}

List *
list_all_groups(void)
{
	List *ids = NIL;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	scan_begin(&scan, &reader, &groups_by_id, 0, NULL);
	while (scan_next(&scan))
		append_id(scan_bytes(&scan, "id"), &ids);
	scan_end(&scan);
	reader_close(&reader);
	return ids;
}

bool
read_grantees(Reader *reader, List *groups, int64 limit, IdCallback found,
			  void *arg)
{
	const IndexName *indexes[] = {&roles_by_group, &members_by_group};
	RowScan scan;
	ListCell *cell;

	foreach(cell, groups)
		for (size_t i = 0; i < lengthof(indexes) && limit >= 0; i++)
		{
			Datum key = PointerGetDatum(lfirst(cell));

			scan_begin(&scan, reader, indexes[i], 1, &key);
			while (scan_next(&scan) && --limit >= 0)
				found(scan_bytes(&scan, "user_id"), arg);
			scan_end(&scan);
		}
	return limit >= 0;
}
