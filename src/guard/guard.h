/*
 * guard.h
 *		Decides whether an actor may take an action: allow, deny or hold.
 */
#ifndef WICKET_GUARD_H
#define WICKET_GUARD_H

#include "guard/charges.h"
#include "guard/decision.h"
#include "guard/request.h"

/* Set by the codes room, to take part in the requests of visitors. */
typedef struct VisitorHooks
{
	/*
	 * Called before the decide function. Returns false to deny, and sets the
	 * quota to charge, if any.
	 */
	bool (*admit)(const Request *request, Charge **quota);

	/* After an admitted request is charged: an allowed one, or a held row. */
	void (*record)(const Request *request);

	/*
	 * The group whose approvers answer the visitor's held requests. The
	 * visitor has no permission in it.
	 */
	Bytes (*approving_group)(const Actor *visitor);
} VisitorHooks;

extern const VisitorHooks *visitor_hooks;

/*
 * Is the bound actor's session tainted? Then every action but a read needs
 * approval.
 */
extern bool (*taint_hook)(void);

/* May the bound actor be shown a table's rows, for all that its labels say? */
extern bool (*labels_allow_hook)(Oid table);

/*
 * If set, is told of a held row of a guarded table in place of an error. It
 * must get the row approved before the write is kept.
 */
extern void (*held_row_hook)(const Request *row, const Decision *held);

extern void guard_init(void);

/* The group of a request that names none; a visitor's can name no other. */
extern Bytes default_group(const Actor *actor);

/* A request by the current actor, with no grant. Raises for a huge payload. */
extern Request guard_request(Purpose purpose, Bytes action, Datum payload);

/* Fills in the rest of the request, too. */
extern Decision guard_decide(Request *request);

/* Is it allowed, or a held row that is left to held_row_hook? */
extern bool may_go_ahead(const Request *request, Effect effect);

/* Records and logs a decision as guard_decide() does, and returns it. */
extern Decision report_decision(const Request *request, Decision decision);

/*
 * The part of guard_decide() that ignores budgets and approvals, and writes
 * nothing.
 */
extern Decision decide_by_rule(Request *request);

#endif
