/*
 * reach.h
 *		What an agent may reach: its scope, and the agents that it may message.
 */
#ifndef WICKET_REACH_H
#define WICKET_REACH_H

extern void reach_init(void);

#endif
