/*
 * corpus_uri.h
 *		The URIs that a visitor may never read, whatever its globs.
 */
#ifndef WICKET_CORPUS_URI_H
#define WICKET_CORPUS_URI_H

#include "core/bytes.h"

/* A copy without percent-encoding, however many times that was applied. */
extern Bytes uri_decode(Bytes uri);

extern bool uri_is_forbidden(Bytes uri);

#endif
