/*
 * jwt.h
 *		The three parts of a JWT. What they say is for the JSON parser.
 */
#ifndef WICKET_JWT_H
#define WICKET_JWT_H

#include "core/crypto.h"
#include "entry/parse_utils.h"

typedef struct JwtPart
{
	int length;
	uint8 json[MAX_CREDENTIAL_BYTES];
} JwtPart;

typedef struct Jwt
{
	JwtPart header;
	JwtPart claims;
	Bytes signed_text;
	uint8 signature[crypto_sign_BYTES];
} Jwt;

pg_nodiscard extern bool jwt_split(Bytes text, Jwt *jwt);

#endif
