/*
 * subscriber.h
 *		Whether this database is a logical replica of pg_wicket's tables, and a
 *		complete one.
 */
#ifndef WICKET_SUBSCRIBER_H
#define WICKET_SUBSCRIBER_H

extern void subscriber_init(void);

extern bool is_subscriber(void);

/* Raises on a subscriber that does not receive every table yet. */
extern void require_complete_replica(void);

#endif
