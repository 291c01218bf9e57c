/*
 * gas.c
 *		An owner's latest gas balance.
 */
#include "postgres.h"

#include "core/scan.h"

static const IndexName gas_tanks = {PRIVATE_SCHEMA, "gas_tanks_pkey"};

/* Not cached: it changes with every turn. */
PG_FUNCTION_INFO_V1(wicket_gas_left);
Datum
wicket_gas_left(PG_FUNCTION_ARGS)
{
	Datum key = PG_GETARG_DATUM(0);
	int64 balance = 0;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	if (scan_one(&scan, &reader, &gas_tanks, 1, &key))
	{
		balance = DatumGetInt64(scan_value(&scan, "balance"));
		scan_end(&scan);
	}
	reader_close(&reader);
	PG_RETURN_INT64(balance);
}
