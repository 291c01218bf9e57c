/*
 * orphans.c
 *		Blocks changes to a parent while a table that it protects has no
 *		foreign key to it.
 *
 * With no key, one tenant could delete a parent and another use its id. The
 * old children would be the second tenant's as soon as the key was back.
 */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "core/objects.h"
#include "tables/orphans.h"
#include "tables/registry.h"

/*
 * Parents whose children all have their foreign key. Dropping such a key
 * invalidates the parent's relcache entry.
 */
static List *checked_parents = NIL;

static void
forget_parent(Datum arg, Oid relation)
{
	if (OidIsValid(relation))
		checked_parents = list_delete_oid(checked_parents, relation);
	else
	{
		list_free(checked_parents);
		checked_parents = NIL;
	}
}

void
orphans_init(void)
{
	CacheRegisterRelcacheCallback(forget_parent, (Datum) 0);
}

void
refuse_to_orphan(Relation parent)
{
	Oid table = RelationGetRelid(parent);
	MemoryContext caller;
	ListCell *level;
	ListCell *cell;

	if (list_member_oid(checked_parents, table))
		return;

	foreach(level, table_and_ancestors(parent))
		foreach(cell, tables_protected_by(lfirst_oid(level)))
			if (DatumGetBool(call_on_latest("lacks_key", 1,
											ObjectIdGetDatum(lfirst_oid(cell)),
											(Datum) 0)))
				ereport(
					ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg(
						"cannot change table \"%s\" while \"%s\" has no foreign key to it",
						RelationGetRelationName(parent),
						get_rel_name(lfirst_oid(cell))),
					errdetail("That table takes its protection from this one."),
					errhint("Add the key again; NOT VALID will do."));

	caller = MemoryContextSwitchTo(TopMemoryContext);
	checked_parents = lappend_oid(checked_parents, table);
	MemoryContextSwitchTo(caller);
}
