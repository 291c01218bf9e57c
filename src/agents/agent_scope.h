/*
 * agent_scope.h
 *		What an agent may reach: its scope, and the agents that it may message.
 */
#ifndef WICKET_AGENT_SCOPE_H
#define WICKET_AGENT_SCOPE_H

extern void agent_scope_init(void);

#endif
