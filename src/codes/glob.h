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
#define MAX_GLOBS_IN_SET 10000

static inline void
check_glob_length(Bytes glob)
{
	check_length(glob.length, MAX_GLOB_BYTES, "glob",
				 "Use a wildcard in place of a part of it.");
}

/* Compiled globs: unchanging and free of pointers, so they can be copied. */
typedef struct GlobSet GlobSet;

/* What matching against one set has learnt so far. */
typedef struct GlobMatcher GlobMatcher;

/*
 * A wide glob matches all that the exact one does. Besides, a globstar between
 * slashes may stand for no folder, a folder goes with its contents, and a name
 * with its query and fragment.
 */
typedef enum GlobSyntax
{
	GLOB_EXACT,
	GLOB_WIDE
} GlobSyntax;

/*
 * Raises 54000 for exact globs past the limits above. Wide ones are made from
 * globs within those limits. Leaves garbage in the memory context.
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

/* One glob, parsed for the two functions below. */
typedef struct GlobTokens GlobTokens;

extern GlobTokens *glob_tokens(Bytes glob, GlobSyntax syntax);

/* Does some string match both? Counts *steps down, and at zero says yes. */
extern bool globs_may_overlap(const GlobTokens *wide, const GlobTokens *exact,
							  int64 *steps);

/*
 * True only if the cover matches every string that the glob does. Both are
 * exact. Counts *steps down, and at zero says no.
 */
extern bool glob_covers(const GlobTokens *cover, const GlobTokens *glob,
						int64 *steps);

#endif
