/*
 * sampling.h
 *		Estimates a test that the planner cannot try on a column's statistics.
 */
#ifndef WICKET_SAMPLING_H
#define WICKET_SAMPLING_H

#include "access/htup.h"
#include "nodes/nodes.h"

typedef bool (*ValueTest)(Datum value, void *arg);

/*
 * The share of rows that pass, by a row of pg_statistic. Tries at most
 * max_samples of the common values, and as many again from the histogram.
 */
extern Selectivity selectivity_by_sampling(HeapTuple statistics,
										   int max_samples, ValueTest test,
										   void *arg);

#endif
