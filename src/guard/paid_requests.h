/*
 * paid_requests.h
 *		The requests that this transaction has paid for, and not yet written.
 */
#ifndef WICKET_PAID_REQUESTS_H
#define WICKET_PAID_REQUESTS_H

#include "guard/request.h"

extern void paid_requests_init(void);

/* Notes a request that guard_decide charged, or allowed by an approval. */
extern void remember_paid_request(const Request *request, bool was_approved);

/* Is this a guarded row that such a request covers? */
extern bool is_paid_for(const Request *row);

/* Uses up such a request for a guarded row; false if none covers it. */
extern bool take_paid_request(const Request *row, bool must_be_approved);

/*
 * The type of each column of a guarded row, as jsonb, or NULL. Two payloads
 * match if their values are equal as those types.
 */
extern NullableDatum spelling_types(const Request *request);

#endif
