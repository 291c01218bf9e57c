/*
 * fuzz.h
 *		What a fuzz target is made of.
 */
#ifndef WICKET_FUZZ_H
#define WICKET_FUZZ_H

#include "entry/parse_utils.h"

/* Each target defines this. Memory from palloc is freed after every call. */
extern void fuzz_one(Bytes input);

#define REQUIRE(condition) \
	((condition) ? (void) 0 : fuzz_fail(#condition, __FILE__, __LINE__))

extern void fuzz_fail(const char *condition, const char *file, int line);

/* Is text exactly how libsodium would encode these bytes? */
extern bool is_base64_of(Bytes text, int variant, const uint8 *bytes,
						 size_t length);

#endif
