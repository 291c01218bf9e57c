/*
 * holds.h
 *		Hands a held request to the approval workflows.
 */
#ifndef WICKET_HOLDS_H
#define WICKET_HOLDS_H

#include "guard/decision.h"
#include "guard/request.h"

/* The final decision on a request that its decide function held. */
extern Decision settle_hold(const Request *request, const Decision *held);

#endif
