/*
 * corpus.h
 *		Who may read and write which of an owner's documents.
 */
#ifndef WICKET_CORPUS_H
#define WICKET_CORPUS_H

#include "fmgr.h"
#include "utils/uuid.h"

#include "access/permission.h"
#include "codes/glob_prefix.h"
#include "core/actor_type.h"

/* What each predicate asks of a user or an agent, in the site. */
#define TO_READ_CORPUS PERMISSION_READ
#define TO_WRITE_CORPUS PERMISSION_WRITE

extern void corpus_init(void);
extern void corpus_index_init(void);

/* May a visitor with this frozen role read the URI? Needs a refreshed cache. */
extern bool frozen_role_allows_uri(const pg_uuid_t *snapshot_id, Bytes uri,
								   NullableDatum published);

/*
 * For the planner. Pass what actor_current() or actor_require() has just
 * returned.
 */

/* Does one of the visitor's grants match, whatever its denials say? */
extern bool visitor_is_granted(const Actor *actor, Bytes uri);

/* In the cache. NULL for other actors, and if some grant has no prefix. */
extern const PrefixSet *visitor_prefixes(const Actor *actor);

/* A hash of the visitor's site and grants. Only other actors have 0. */
extern uint64 visitor_fingerprint(const Actor *actor);

/* The policy predicates. Each takes the owner first. */
extern PGDLLEXPORT Datum wicket_can_read_uri(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_can_write_corpus(PG_FUNCTION_ARGS);

#endif
