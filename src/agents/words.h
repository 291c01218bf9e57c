/*
 * words.h
 *		Word separators and display names in text from a chat platform.
 */
#ifndef WICKET_WORDS_H
#define WICKET_WORDS_H

#include "core/bytes.h"

/* The name on one line, trimmed and cut to fit; NULL_BYTES if it is blank. */
extern Bytes tidy_name(Bytes name);

extern bool separates_words(Bytes character);

#endif
