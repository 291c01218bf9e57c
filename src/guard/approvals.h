/*
 * approvals.h
 *		What budgets and approvals make of an allow or a hold.
 */
#ifndef WICKET_APPROVALS_H
#define WICKET_APPROVALS_H

#include "guard/decision.h"
#include "guard/request.h"

/* The final decision, given that of the request's decide function. */
extern Decision settle(const Request *request, Decision decided);

/* The row of wicket.approvals that the request would become. */
extern Datum draft_approval(const Request *request, const Decision *held);

#endif
