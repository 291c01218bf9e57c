/*
 * code_shape.h
 *		Finds what looks like an access code in a text.
 */
#ifndef WICKET_CODE_SHAPE_H
#define WICKET_CODE_SHAPE_H

#include "core/bytes.h"

/* is_secret has an element for each of the text's count characters. */
extern void mark_codes(Bytes text, int count, bool *is_secret);

#endif
