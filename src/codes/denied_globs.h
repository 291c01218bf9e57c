/*
 * denied_globs.h
 *		What a code's denied globs hide.
 */
#ifndef WICKET_DENIED_GLOBS_H
#define WICKET_DENIED_GLOBS_H

#include "nodes/pg_list.h"

#include "codes/glob.h"

/* Takes a list of Bytes pointers, each of MAX_GLOB_BYTES at most. */
extern GlobSet *denials_compile(const List *denials);

extern bool denials_hide(const GlobSet *denials, GlobMatcher *matcher,
						 Bytes uri);

#endif
