/*
 * envelope.h
 *		A visitor's API key, sealed under its session's token.
 */
#ifndef WICKET_ENVELOPE_H
#define WICKET_ENVELOPE_H

#include "core/crypto.h"
#include "entry/parse_utils.h"

/*
 * Fills up to MAX_CREDENTIAL_BYTES of plain and returns the length, or -1. The
 * processor must have AES-GCM.
 */
pg_nodiscard extern int envelope_open(Bytes token, Bytes envelope,
									  uint8 *plain);

#endif
