/*
 * bans.c
 *		Reads an owner's bans under the latest snapshot, whatever the isolation
 *		level.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "utils/snapmgr.h"

#include "core/scan.h"

/* Generic, or with many bans the server would plan every call anew. */
static SPIPlanPtr
ban_plan(void)
{
	static SPIPlanPtr kept = NULL;

	if (kept == NULL)
	{
		SPIPlanPtr plan = SPI_prepare_cursor(
			"SELECT FROM wicket_private.bans_on($1, $2)", 2,
			(Oid[]){TEXTOID, INETOID}, CURSOR_OPT_GENERIC_PLAN);

		if (plan == NULL || SPI_keepplan(plan) != 0)
			elog(ERROR, "could not prepare the query for bans");
		kept = plan;
	}
	return kept;
}

/*
 * In C to get the latest snapshot: a ban must apply to transactions that began
 * before it.
 */
PG_FUNCTION_INFO_V1(wicket_is_banned);
Datum
wicket_is_banned(PG_FUNCTION_ARGS)
{
	Datum arguments[] = {PG_GETARG_DATUM(0), PG_GETARG_DATUM(1)};
	bool is_banned;

	SPI_connect();
	push_latest_snapshot();
	if (SPI_execute_plan(ban_plan(), arguments, NULL, true, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read the bans");
	is_banned = SPI_processed > 0;
	PopActiveSnapshot();
	SPI_finish();
	PG_RETURN_BOOL(is_banned);
}
