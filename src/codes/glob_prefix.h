/*
 * glob_prefix.h
 *		The ranges of byte order within which a set of globs can match.
 */
#ifndef WICKET_GLOB_PREFIX_H
#define WICKET_GLOB_PREFIX_H

#include "nodes/pg_list.h"

#include "core/bytes.h"

/* Free of pointers, so it can be copied. */
typedef struct PrefixSet PrefixSet;

/* Takes a list of Bytes pointers. NULL if no range bounds one of the globs. */
extern PrefixSet *prefix_set_build(const List *globs);
extern Size prefix_set_size(const PrefixSet *set);

/* With so many ranges, none has to span two prefixes. */
extern int prefix_set_count(const PrefixSet *set);

/*
 * One of range_count ranges, counted from 0, that between them hold all that
 * the globs match: start <= string < end, by memcmp(). The end need not be
 * valid text. False if the range is not needed.
 */
extern bool prefix_set_range(const PrefixSet *set, int range, int range_count,
							 Bytes *start, Bytes *end);

#endif
