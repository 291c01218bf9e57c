/*
 * writable.h
 *		Refuses to write on a standby, a logical subscriber, or when read-only.
 */
#ifndef WICKET_WRITABLE_H
#define WICKET_WRITABLE_H

extern bool can_write(void);

/* Raises unless can_write(), before or without the table's own trigger. */
extern void require_can_write(const char *action, const char *table);

#endif
