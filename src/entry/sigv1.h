/*
 * sigv1.h
 *		The Sigv1 header of a signed request.
 */
#ifndef WICKET_SIGV1_H
#define WICKET_SIGV1_H

#include "entry/parse_utils.h"

typedef struct Sigv1
{
	Bytes key_id;
	Bytes ts; /* digits, few enough for an int64 */
	Bytes nonce;
	bool binds_request;
	uint8 signature[crypto_sign_BYTES];
} Sigv1;

pg_nodiscard extern bool sigv1_parse(Bytes header, Sigv1 *parsed);

#endif
