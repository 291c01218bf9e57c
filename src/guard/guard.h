/*
 * guard.h
 *		May this actor do this, now?
 */
#ifndef WICKET_GUARD_H
#define WICKET_GUARD_H

#include "guard/charges.h"
#include "guard/decision.h"
#include "guard/request.h"

/* How the room that knows visitors takes part in their requests. */
typedef struct VisitorHooks
{
	/*
	 * Before decide runs: false denies. Sets what an allow costs, if anything.
	 */
	bool (*admit)(const Request *request, Charge **quota);

	/* After an admitted request is allowed and charged. */
	void (*record)(const Request *request);

	/* The group that answers its holds. It holds no permission there. */
	Bytes (*approving_group)(const Actor *visitor);
} VisitorHooks;

extern const VisitorHooks *visitor_hooks;

/*
 * Has the bound actor read what makes each action but a read wait for a
 * person?
 */
extern bool (*taint_hook)(void);

/* If set, takes a guarded row's hold, to get it approved before it is kept. */
extern void (*held_row_hook)(const Request *row, const Decision *held);

extern void guard_init(void);

/* A request by the current actor, with no grant. Raises for a huge payload. */
extern Request guard_request(Purpose purpose, Bytes action, Datum payload);

/* Fills in the rest of the request, too. */
extern Decision guard_decide(Request *request);

/* The part of that which asks no budget or approval, and writes nothing. */
extern Decision decide_by_rule(Request *request);

#endif
