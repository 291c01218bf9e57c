/*
 * words.h
 *		Reading the text that comes from a chat platform.
 */
#ifndef WICKET_WORDS_H
#define WICKET_WORDS_H

#include "core/bytes.h"

/* The name on one line, trimmed and cut to fit; NULL_BYTES if it is blank. */
extern Bytes tidy_name(Bytes name);

/* The first word, less any @bot, if it could be a command; else NULL_BYTES. */
extern Bytes leading_command(Bytes body);

#endif
