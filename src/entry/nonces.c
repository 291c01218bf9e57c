/*
 * nonces.c
 *		Nonces that stay spent when their transaction rolls back.
 *
 * A nonce is a counter with a limit of one, which settles races and outlives a
 * rollback, and a row, which outlives a crash. Once the row has committed the
 * counter may be evicted. So only rolled-back nonces can fill the shared
 * counters, and the number of slots puts no cap on the rate of requests.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "core/xact_end.h"
#include "entry/nonces.h"
#include "entry/shared_counters.h"

typedef struct Claim
{
	CounterKey key;
	SubTransactionId subtransaction;
} Claim;

/*
 * This transaction's claims whose rows have not been rolled back, oldest
 * first.
 */
static List *claims = NIL;

static void
end_transaction(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_COMMIT)
		foreach(cell, claims)
			counter_unpin(&((Claim *) lfirst(cell))->key);
	if (ends_transaction(event))
		claims = NIL;
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId ended,
				   SubTransactionId parent, void *arg)
{
	/* Ids only grow, so the later ones are its children's. */
	if (event == SUBXACT_EVENT_ABORT_SUB)
		while (claims != NIL &&
			   ((Claim *) llast(claims))->subtransaction >= ended)
			claims = list_delete_last(claims);
}

void
nonces_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
	RegisterSubXactCallback(end_subtransaction, NULL);
}

static void
remember_claim(const CounterKey *key)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Claim *claim = palloc(sizeof(Claim));

	*claim = (Claim){*key, GetCurrentSubTransactionId()};
	claims = lappend(claims, claim);
	MemoryContextSwitchTo(caller);
}

/* After "ok", the caller must store the row in the same subtransaction. */
PG_FUNCTION_INFO_V1(wicket_claim_nonce);
Datum
wicket_claim_nonce(PG_FUNCTION_ARGS)
{
	static const char *const statuses[] = {[COUNT_ALLOWED] = "ok",
										   [COUNT_AT_LIMIT] = "invalid",
										   [COUNT_NO_ROOM] = "locked"};
	CounterKey key = counter_key(counter_kind_named(PG_GETARG_BYTES(0)),
								 NULL_BYTES, PG_GETARG_BYTES(1));
	CountResult result = counter_add(&key, 1, PG_GETARG_TIMESTAMPTZ(2));

	if (result == COUNT_ALLOWED)
		remember_claim(&key);
	PG_RETURN_TEXT_P(cstring_to_text(statuses[result]));
}
