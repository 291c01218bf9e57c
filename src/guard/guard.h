/*
 * guard.h
 *		May this actor do this, now?
 */
#ifndef WICKET_GUARD_H
#define WICKET_GUARD_H

#include "guard/decision.h"
#include "guard/request.h"

extern void guard_init(void);

/* A request by the current actor, with no grant. Raises for a huge payload. */
extern Request guard_request(Purpose purpose, Bytes action, Datum payload);

extern Decision guard_decide(const Request *request);

#endif
