/*
 * screen.h
 *		What routing does with a message before any wiring is asked.
 */
#ifndef WICKET_SCREEN_H
#define WICKET_SCREEN_H

#include "agents/routing.h"

/* Finds the sender and the chat. False, and a verdict, if the message ends. */
extern bool screen_message(Routing *routing, Verdict *verdict);

/* NIL, and a verdict, if the chat has none. */
extern List *wirings_for(Routing *routing, Verdict *verdict);

#endif
