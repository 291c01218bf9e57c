/*
 * corpus_uri.h
 *		The URIs that no glob can open to a visitor.
 */
#ifndef WICKET_CORPUS_URI_H
#define WICKET_CORPUS_URI_H

#include "core/bytes.h"

extern bool uri_is_off_limits(Bytes uri);

#endif
