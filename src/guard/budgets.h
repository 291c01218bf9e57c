/*
 * budgets.h
 *		What a request would cost its budgets, and a standing approval.
 */
#ifndef WICKET_BUDGETS_H
#define WICKET_BUDGETS_H

#include "access/groups.h"
#include "guard/request.h"

/* For the loader of an action: appends a map from each group to its budgets. */
extern NameMapOffset append_budgets(Reader *reader, Bytes action,
									StringInfo value);

/* A Charge for each budget that covers the request, in the caller's memory. */
extern List *budget_charges(const NameMap *budgets, const Request *request,
							const Ancestry *ancestry);

/*
 * The charges for one more use of a row of wicket_private.standing_approvals.
 */
extern List *standing_approval_charges(Datum standing_approval, Numeric amount);

#endif
