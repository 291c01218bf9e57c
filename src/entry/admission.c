/*
 * admission.c
 *		What the ways in check that SQL cannot: writability, bans, live tokens.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "core/actor.h"
#include "core/clock.h"
#include "core/token.h"

/* The statement stays out of the log: it may hold a code as a literal. */
PG_FUNCTION_INFO_V1(wicket_require_writable);
Datum
wicket_require_writable(PG_FUNCTION_ARGS)
{
	if (XactReadOnly)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot %s in a read-only transaction",
					   text_to_cstring(PG_GETARG_TEXT_PP(0))),
				RecoveryInProgress()
					? errhint("This server is a standby. Call the primary.")
					: errhint("Call it in a transaction that may write."),
				errhidestmt(true));
	PG_RETURN_VOID();
}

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

/* In C for the snapshot: a ban holds in transactions that are older than it. */
PG_FUNCTION_INFO_V1(wicket_is_banned);
Datum
wicket_is_banned(PG_FUNCTION_ARGS)
{
	Datum arguments[] = {PG_GETARG_DATUM(0), PG_GETARG_DATUM(1)};
	bool is_banned;

	SPI_connect();
	if (SPI_execute_snapshot(ban_plan(), arguments, NULL, GetLatestSnapshot(),
							 InvalidSnapshot, true, false, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not read the bans");
	is_banned = SPI_processed > 0;
	SPI_finish();
	PG_RETURN_BOOL(is_banned);
}

PG_FUNCTION_INFO_V1(wicket_live_visit_id);
Datum
wicket_live_visit_id(PG_FUNCTION_ARGS)
{
	const Actor *actor = token_actor(PG_GETARG_BYTES(0));

	if (actor->kind != ACTOR_VISITOR ||
		!is_still_ahead(actor_valid_until(actor)))
		PG_RETURN_NULL();
	return bytes_to_datum(actor->session_id);
}
