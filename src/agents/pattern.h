/*
 * pattern.h
 *		Engage patterns.
 */
#ifndef WICKET_PATTERN_H
#define WICKET_PATTERN_H

#include "core/bytes.h"

/* Does a stored pattern match anywhere in the text? */
extern bool pattern_matches(Bytes pattern, Bytes body);

#endif
