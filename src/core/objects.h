/*
 * objects.h
 *		Catalog look-ups, mostly of the extension's own objects, and the state
 *		of its script.
 */
#ifndef WICKET_OBJECTS_H
#define WICKET_OBJECTS_H

#include "access/tupdesc.h"
#include "utils/relcache.h"

#define PUBLIC_SCHEMA "wicket"
#define PRIVATE_SCHEMA "wicket_private"

/* Each raises if there is none, and asks for no USAGE on the schema. */
extern Oid wicket_relation_oid(const char *schema, const char *name);
extern Oid wicket_type_oid(const char *schema, const char *name);
extern Oid private_function_oid(const char *name, int argument_count);
extern AttrNumber column_number(TupleDesc tupdesc, const char *column);

/* Is it one of the extension's schemas, or in one? */
extern bool is_wicket_schema(Oid schema);
extern bool is_wicket_relation(Oid relation);

/* Raises unless the database has the version that this library was made for. */
extern void require_matching_version(void);

/*
 * Returns oid, or raises the same error as the look-ups above if it is
 * invalid.
 */
extern Oid require_object(Oid oid, const char *schema, const char *name);

/* The name with its schema, quoted for use in SQL. */
extern char *qualified_relation_name(Oid relation);

/* The table's OID, followed by those of the partitioned tables above it. */
extern List *table_and_ancestors(Relation table);

/* Is pg_wicket's own install or update script running? */
extern bool in_own_extension_script(void);

/*
 * Inside an extension script, CREATE OR REPLACE refuses an object that is not
 * a member, and a GRANT or REVOKE is recorded as an initial privilege, which
 * pg_dump then leaves out. This runs SQL as if no script were running.
 */
extern void execute_outside_script(const char *statements);

#endif
