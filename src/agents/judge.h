/*
 * judge.h
 *		What one wiring makes of a message.
 */
#ifndef WICKET_JUDGE_H
#define WICKET_JUDGE_H

#include "agents/routing.h"

/* Writes nothing: a hold or a decline is for refuse_stranger() to carry out. */
extern Verdict judge_route(const Routing *routing, const Route *route);

#endif
