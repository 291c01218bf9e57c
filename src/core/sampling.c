/*
 * sampling.c
 *		Estimates a test that the planner cannot try on a column's statistics.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"

#include "core/sampling.h"

Selectivity
selectivity_by_sampling(HeapTuple statistics, int max_samples, ValueTest test,
						void *arg)
{
	Selectivity unsampled =
		1 - ((Form_pg_statistic) GETSTRUCT(statistics))->stanullfrac;
	Selectivity selectivity = 0;
	AttStatsSlot slot;
	int samples;

	(void) get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid,
							ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
	for (int i = 0; i < Min(slot.nvalues, max_samples); i++)
	{
		unsampled -= slot.numbers[i];
		if (test(slot.values[i], arg))
			selectivity += slot.numbers[i];
	}
	free_attstatsslot(&slot);

	(void) get_attstatsslot(&slot, statistics, STATISTIC_KIND_HISTOGRAM,
							InvalidOid, ATTSTATSSLOT_VALUES);
	samples = Min(slot.nvalues, max_samples);
	for (int i = 0; i < samples; i++)
		if (test(slot.values[(2 * i + 1) * slot.nvalues / (2 * samples)], arg))
			selectivity += unsampled / samples;
	free_attstatsslot(&slot);
	return Min(selectivity, 1);
}
