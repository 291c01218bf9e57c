/*
 * cascade.h
 *		Limits a foreign key's referential actions to the rows that the actor
 *		may write.
 */
#ifndef WICKET_CASCADE_H
#define WICKET_CASCADE_H

extern void cascade_init(void);

#endif
