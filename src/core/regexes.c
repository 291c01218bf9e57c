/*
 * regexes.c
 *		Compiled regular expressions, kept for the session.
 *
 * The server keeps 32 and drops the least recently used, so a loop over 33
 * compiles every one each time. This cache is larger, and drops one at random:
 * past its size the share of misses grows gradually.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/regexes.h"

#define MAX_REGEXES 1024

typedef struct CachedRegex
{
	MemoryContext context; /* holds this struct too */
	Bytes pattern;
	Oid collation;
	regex_t regex;
} CachedRegex;

static uint32 hashes[MAX_REGEXES];
static CachedRegex *entries[MAX_REGEXES];
static int entry_count = 0;

WideText
wide_text(Bytes text)
{
	pg_wchar *characters = palloc((text.length + 1) * sizeof(pg_wchar));

	return (WideText){characters,
					  pg_mb2wchar_with_len(text.data, characters, text.length)};
}

static void
report_failure(const char *step, int status, const regex_t *regex)
{
	char cause[100];

	CHECK_FOR_INTERRUPTS();
	pg_regerror(status, regex, cause, sizeof(cause));
	ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
			errmsg("could not %s a stored pattern: %s", step, cause),
			errhint("Simplify the engage pattern or secret pattern."));
}

/* The entry is a child of the caller's context until nothing can fail. */
static CachedRegex *
compile(Bytes pattern, Oid collation)
{
	WideText wide = wide_text(pattern);
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "pg_wicket regex", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	CachedRegex *entry = palloc(sizeof(CachedRegex));
	int status;

	entry->context = context;
	entry->pattern = bytes_copy(pattern);
	entry->collation = collation;
	status = pg_regcomp(&entry->regex, wide.characters, wide.count, REGEX_FLAGS,
						collation);
	MemoryContextSwitchTo(caller);
	if (status != REG_OKAY)
		report_failure("compile", status, &entry->regex);

	MemoryContextSetParent(context, TopMemoryContext);
	return entry;
}

static int
free_slot(void)
{
	int slot;

	if (entry_count < MAX_REGEXES)
		return entry_count++;

	slot = (int) (pg_prng_uint32(&pg_global_prng_state) % MAX_REGEXES);
	/* PostgreSQL 15 compiles with malloc(). */
	pg_regfree(&entries[slot]->regex);
	MemoryContextDelete(entries[slot]->context);
	return slot;
}

regex_t *
cached_regex(Bytes pattern, Oid collation)
{
	uint32 hash = hash_bytes((const uint8 *) pattern.data, pattern.length);
	CachedRegex *entry;
	int slot;

	for (slot = 0; slot < entry_count; slot++)
		if (hashes[slot] == hash && entries[slot]->collation == collation &&
			bytes_equal(entries[slot]->pattern, pattern))
			return &entries[slot]->regex;

	entry = compile(pattern, collation);
	slot = free_slot();
	hashes[slot] = hash;
	entries[slot] = entry;
	return &entry->regex;
}

bool
regex_search(regex_t *regex, WideText text, int from, regmatch_t *match)
{
	int status = pg_regexec(regex, text.characters, text.count, from, NULL,
							match != NULL ? 1 : 0, match, 0);

	CHECK_FOR_INTERRUPTS();
	if (status != REG_OKAY && status != REG_NOMATCH)
		report_failure("match", status, regex);
	return status == REG_OKAY;
}
