/*
 * glob.h
 *		Matching text against a set of globs.
 *
 * glob_compile.c and glob_run.c touch no catalog and no fmgr, so that a fuzzer
 * can link them with palloc and a few stubs.
 */
#ifndef WICKET_GLOB_H
#define WICKET_GLOB_H

#include "core/bytes.h"
#include "core/ids.h"

#define MAX_GLOB_BYTES 1024

static inline void
check_glob_length(Bytes glob)
{
	check_length(glob.length, MAX_GLOB_BYTES, "glob",
				 "Use a wildcard in place of a part of it.");
}

/* After a name, these start a path, a query, a fragment or parameters. */
#define NAME_ENDS "/?#;"

static inline bool
ends_name(uint32 character)
{
	return character > 0 && character < 0x80 &&
		   strchr(NAME_ENDS, (int) character) != NULL;
}

/* Compiled globs: unchanging and free of pointers, so they can be copied. */
typedef struct GlobSet GlobSet;

/* What matching against one set has learnt so far. */
typedef struct GlobMatcher GlobMatcher;

/*
 * A wide glob matches all that the exact one does. Besides, a globstar between
 * slashes may stand for no folder, a folder goes with its contents, and a name
 * with whatever follows one of NAME_ENDS.
 */
typedef enum GlobSyntax
{
	GLOB_EXACT,
	GLOB_WIDE
} GlobSyntax;

/*
 * Raises 54000 for an exact glob that is too long. Wide ones are made from
 * globs that are not. Leaves garbage in the memory context.
 */
extern GlobSet *glob_set_compile(const Bytes *globs, int count,
								 GlobSyntax syntax);
extern Size glob_set_size(const GlobSet *set);

/*
 * The matcher grows in the current memory context, and starts afresh when it
 * reaches about max_bytes. It stays usable after an error.
 */
extern GlobMatcher *glob_matcher_create(const GlobSet *set, Size max_bytes);

/* Does any glob match? The set is the matcher's own, or a copy of it. */
extern bool glob_set_matches(const GlobSet *set, GlobMatcher *matcher,
							 Bytes string);

/* The text before the first wildcard. */
extern Bytes glob_prefix(Bytes glob);

/* One glob, parsed for the two functions below. */
typedef struct GlobTokens GlobTokens;

extern GlobTokens *glob_tokens(Bytes glob, GlobSyntax syntax);

/* Does some string match both? Counts *steps down, and at zero says yes. */
extern bool globs_may_overlap(const GlobTokens *wide, const GlobTokens *exact,
							  int64 *steps);

/*
 * True only if the cover matches every string that the glob does. The glob
 * is exact. Counts *steps down, and at zero says no.
 */
extern bool glob_covers(const GlobTokens *cover, const GlobTokens *glob,
						int64 *steps);

#endif
