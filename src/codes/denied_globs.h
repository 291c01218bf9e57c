/*
 * denied_globs.h
 *		What a code's denied globs hide.
 */
#ifndef WICKET_DENIED_GLOBS_H
#define WICKET_DENIED_GLOBS_H

#include "nodes/pg_list.h"

#include "codes/glob.h"

/*
 * These take a list of Bytes pointers, each of MAX_GLOB_BYTES at most. The
 * first returns the wide globs that they stand for, as C strings.
 */
extern List *denials_as_globs(const List *denials);
extern GlobSet *denials_compile(const List *denials);

extern bool denials_hide(const GlobSet *denials, GlobMatcher *matcher,
						 Bytes uri);

#endif
