/*
 * approvals.h
 *		Applies budgets and approvals to a decide function's allow or hold.
 */
#ifndef WICKET_APPROVALS_H
#define WICKET_APPROVALS_H

#include "guard/decision.h"
#include "guard/request.h"

/* The final decision, given that of the request's decide function. */
extern Decision apply_budgets_and_approvals(const Request *request,
											Decision decided);

/* The row of wicket.approvals that the request would become. */
extern Datum draft_approval(const Request *request, const Decision *held);

#endif
