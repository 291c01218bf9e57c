/*
 * corpus_uri.h
 *		The URIs that no glob can open to a visitor.
 */
#ifndef WICKET_CORPUS_URI_H
#define WICKET_CORPUS_URI_H

#include "core/bytes.h"

/* A copy without percent-encoding, however many times that was applied. */
extern Bytes uri_decode(Bytes uri);

extern bool uri_is_off_limits(Bytes uri);

#endif
