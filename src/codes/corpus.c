/*
 * corpus.c
 *		Who may read and write which of an owner's documents.
 *
 * A snapshot's globs are compiled once and kept in the cache. What matching
 * learns about them is working memory, and goes when the transaction ends.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "codes/columns.h"
#include "codes/corpus.h"
#include "codes/corpus_uri.h"
#include "codes/denied_globs.h"
#include "codes/frozen_role.h"
#include "codes/site.h"
#include "codes/visitor.h"
#include "core/actor.h"
#include "core/ids.h"

/* As cached. The sets follow it. */
typedef struct Scope
{
	uint64 serial; /* distinguishes a reloaded value from the previous one */
	uint64 grants_hash;
	bool published_only;
	uint32 granted_offset;
	uint32 denied_offset;	/* 0 if nothing is denied */
	uint32 prefixes_offset; /* 0 if some grant has no prefix */
} Scope;

/* The bound visitor's scope, so that a scan looks it up once. */
static struct
{
	uint64 generation;
	const Scope *scope;
} bound;

static struct
{
	MemoryContext context; /* NULL between transactions */
	uint64 serial;		   /* of the scope that they are for, or 0 */
	GlobMatcher *granted;
	GlobMatcher *denied;
} matchers;

static GlobSet *
grants_compile(const List *globs)
{
	Bytes *array = palloc(list_length(globs) * sizeof(Bytes));
	ListCell *cell;

	foreach(cell, globs)
		array[foreach_current_index(cell)] = *(Bytes *) lfirst(cell);
	return glob_set_compile(array, list_length(globs), GLOB_EXACT);
}

static uint32
append_aligned(StringInfo value, const void *part, Size size)
{
	uint32 offset = MAXALIGN(value->len);

	append_zeros(value, (int) offset - value->len);
	appendBinaryStringInfo(value, part, (int) size);
	return offset;
}

static uint32
append_set(StringInfo value, const GlobSet *set)
{
	return append_aligned(value, set, glob_set_size(set));
}

static void
append_grants(StringInfo value, Scope *scope, const List *globs)
{
	const GlobSet *set = grants_compile(globs);
	const PrefixSet *prefixes = prefix_set_build(globs);

	scope->granted_offset = append_set(value, set);
	scope->grants_hash =
		hash_bytes_extended((const uint8 *) set, (int) glob_set_size(set), 0);
	if (prefixes != NULL)
		scope->prefixes_offset =
			append_aligned(value, prefixes, prefix_set_size(prefixes));
}

static bool
load_scope(Reader *reader, Bytes snapshot_id, StringInfo value)
{
	static uint64 last_serial = 0;
	Datum key = PointerGetDatum(snapshot_id.data);
	Scope scope = {.serial = ++last_serial};
	RowScan scan;
	List *denied;

	if (!scan_one(&scan, reader, &snapshots_by_id, 1, &key))
		return false;
	append_zeros(value, sizeof(scope));
	scope.published_only = DatumGetBool(scan_value(&scan, "published_only"));
	append_grants(value, &scope, column_array(&scan, "corpus_uris"));
	denied = column_array(&scan, "denied_corpus");
	if (denied != NIL)
		scope.denied_offset = append_set(value, denials_compile(denied));
	scan_end(&scan);

	memcpy(value->data, &scope, sizeof(scope));
	return true;
}

static const CacheKind scope_kind = {"corpus_scope", load_scope};

/*
 * Under REPEATABLE READ a right must be as old as the rows that the transaction
 * sees. Denials only grow, so of the two views the latest is the narrower.
 */
static const Scope *
scope_of(const pg_uuid_t *snapshot_id)
{
	if (snapshot_id == NULL ||
		cache_get_at_snapshot(&scope_kind, BYTES_OF(*snapshot_id)) == NULL)
		return NULL;
	return cache_get(&scope_kind, BYTES_OF(*snapshot_id));
}

static pg_noinline void
look_up_scope(const Actor *actor)
{
	bound.scope = scope_of(visitor_snapshot_id(actor));
	bound.generation = cache_generation;
}

static inline const Scope *
visitor_scope(const Actor *actor)
{
	if (unlikely(bound.generation != cache_generation))
		look_up_scope(actor);
	return bound.scope;
}

static inline const GlobSet *
set_at(const Scope *scope, uint32 offset)
{
	return (const GlobSet *) ((const char *) scope + offset);
}

static void
forget_matchers(void *arg)
{
	matchers.context = NULL;
	matchers.serial = 0;
}

static pg_noinline void
create_matchers(const Scope *scope)
{
	/* Half of wicket.cache_size for each. */
	Size max_bytes = 2 * cache_max_value_size();
	MemoryContextCallback *callback;
	MemoryContext context;
	MemoryContext caller;

	if (matchers.context != NULL)
		MemoryContextDelete(matchers.context);
	context = AllocSetContextCreate(TopTransactionContext, "pg_wicket matchers",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	callback = palloc0(sizeof(*callback));
	callback->func = forget_matchers;
	MemoryContextRegisterResetCallback(context, callback);
	matchers.context = context;

	matchers.granted =
		glob_matcher_create(set_at(scope, scope->granted_offset), max_bytes);
	if (scope->denied_offset != 0)
		matchers.denied =
			glob_matcher_create(set_at(scope, scope->denied_offset), max_bytes);
	matchers.serial = scope->serial;
	MemoryContextSwitchTo(caller);
}

static inline bool
scope_grants(const Scope *scope, Bytes uri)
{
	if (unlikely(matchers.serial != scope->serial))
		create_matchers(scope);
	return glob_set_matches(set_at(scope, scope->granted_offset),
							matchers.granted, uri);
}

static inline bool
scope_allows(const Scope *scope, Bytes uri, NullableDatum published)
{
	if (scope == NULL || uri.data == NULL ||
		(scope->published_only &&
		 (published.isnull || !DatumGetBool(published.value))))
		return false;
	return scope_grants(scope, uri) &&
		   (scope->denied_offset == 0 ||
			!denials_hide(set_at(scope, scope->denied_offset), matchers.denied,
						  uri)) &&
		   !uri_is_forbidden(uri);
}

bool
frozen_role_allows_uri(const pg_uuid_t *snapshot_id, Bytes uri,
					   NullableDatum published)
{
	return scope_allows(scope_of(snapshot_id), uri, published);
}

bool
visitor_is_granted(const Actor *actor, Bytes uri)
{
	const Scope *scope = visitor_scope(actor);

	return scope != NULL && scope_grants(scope, uri);
}

const PrefixSet *
visitor_prefixes(const Actor *actor)
{
	const Scope *scope =
		actor->kind == ACTOR_VISITOR ? visitor_scope(actor) : NULL;

	if (scope == NULL || scope->prefixes_offset == 0)
		return NULL;
	return (const PrefixSet *) ((const char *) scope + scope->prefixes_offset);
}

uint64
visitor_fingerprint(const Actor *actor)
{
	const Scope *scope =
		actor->kind == ACTOR_VISITOR ? visitor_scope(actor) : NULL;

	if (scope == NULL)
		return 0;
	return hash_bytes_extended((const uint8 *) actor->owner_id.data,
							   actor->owner_id.length, scope->grants_hash) |
		   1;
}

PG_FUNCTION_INFO_V1(wicket_can_read_uri);
Datum
wicket_can_read_uri(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_require();
	Bytes owner_id = PG_GETARG_BYTES(0);

	if (actor->kind == ACTOR_OPERATOR)
		PG_RETURN_BOOL(true);
	if (actor->kind != ACTOR_VISITOR)
		PG_RETURN_BOOL(holds_in_site(actor, TO_READ_CORPUS, owner_id));
	if (!id_fits(owner_id) || !bytes_equal(owner_id, actor->owner_id))
		PG_RETURN_BOOL(false);
	PG_RETURN_BOOL(scope_allows(visitor_scope(actor), PG_GETARG_BYTES(1),
								fcinfo->args[2]));
}

PG_FUNCTION_INFO_V1(wicket_can_write_corpus);
Datum
wicket_can_write_corpus(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_require();

	PG_RETURN_BOOL(actor->kind == ACTOR_OPERATOR ||
				   holds_in_site(actor, TO_WRITE_CORPUS, PG_GETARG_BYTES(0)));
}

/*
 * Row-level security names only the policy that refused a row. This depends on
 * the actor alone, so its error tells nothing about another owner.
 */
PG_FUNCTION_INFO_V1(wicket_refuse_corpus_row);
Datum
wicket_refuse_corpus_row(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_require();

	if (actor->kind == ACTOR_USER && actor_sites(actor, TO_WRITE_CORPUS) == NIL)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("user \"%.*s\" cannot write to a corpus",
					   actor->user_id.length, actor->user_id.data),
				errdetail(
					"That takes a site owner, or \"write\" in a site's group."),
				errhint("Insert the user into wicket.owners first."));
	PG_RETURN_BOOL(false);
}

void
corpus_init(void)
{
	cache_register_kind(&scope_kind);
	corpus_index_init();
}
