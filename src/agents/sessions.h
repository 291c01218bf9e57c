/*
 * sessions.h
 *		An agent acts only in a session of its own group.
 */
#ifndef WICKET_AGENT_SESSIONS_H
#define WICKET_AGENT_SESSIONS_H

extern void agent_sessions_init(void);

#endif
