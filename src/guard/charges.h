/*
 * charges.h
 *		Transactional counters for budgets and quotas, which never exceed a
 *		limit.
 */
#ifndef WICKET_CHARGES_H
#define WICKET_CHARGES_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/numeric.h"

#include "core/bytes.h"

typedef struct Charge
{
	pg_uuid_t counter_id; /* of the budget, or whatever else owns the counter */
	Bytes subject;
	Numeric amount;
	Numeric up_to;			/* NULL for no limit */
	const Interval *period; /* NULL to count for ever */
	bool may_be_approved;	/* may an approval lift its limit? */
	bool is_over;			/* set by the functions below */
} Charge;

/* Would each stay within its limit, counting committed charges and our own? */
extern bool charges_fit(List *list);

/*
 * Makes all of the charges and returns true, or none. May wait for a
 * transaction whose outcome decides that.
 */
pg_nodiscard extern bool make_charges(List *list, bool is_approved);

#endif
