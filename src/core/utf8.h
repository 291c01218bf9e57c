/*
 * utf8.h
 *		Converts untrusted text from the database's encoding to UTF-8.
 */
#ifndef WICKET_UTF8_H
#define WICKET_UTF8_H

#include "mb/pg_wchar.h"

#include "core/bytes.h"

/*
 * NULL_BYTES if some character has no equivalent, where the server's own
 * conversion would raise and quote it. SQL_ASCII is left as it is.
 */
extern Bytes as_utf8(Bytes text);

/* Zero if Unicode has no such character, or the encoding no conversion. */
extern pg_wchar code_point(Bytes character);

#endif
