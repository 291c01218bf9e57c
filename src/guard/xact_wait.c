/*
 * xact_wait.c
 *		Waiting for another transaction, but never into a deadlock.
 *
 * The wait is an ordinary lock wait, cut into slices shorter than
 * deadlock_timeout. Between them we check for a deadlock, and so break it
 * before the server's detector would abort one of the transactions.
 */
#include "postgres.h"

#include "access/subtrans.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "guard/xact_wait.h"

#define MAX_SLICE_MILLISECONDS 50

static bool
is_waiting_for_us(TransactionId xid)
{
	List *waiters =
		list_make1_int(BackendXidGetPid(SubTransGetTopmostTransaction(xid)));

	/* The list grows as it is read. */
	for (int i = 0; i < list_length(waiters); i++)
	{
		ArrayType *blockers = DatumGetArrayTypeP(DirectFunctionCall1(
			pg_blocking_pids, Int32GetDatum(list_nth_int(waiters, i))));
		const int32 *pids = (const int32 *) ARR_DATA_PTR(blockers);

		for (int j = 0;
			 j < ArrayGetNItems(ARR_NDIM(blockers), ARR_DIMS(blockers)); j++)
			waiters = list_append_unique_int(waiters, pids[j]);
	}
	return list_member_int(waiters, MyProcPid);
}

static bool
wait_at_most(TransactionId xid, int milliseconds)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		(void) set_config_option("lock_timeout", psprintf("%d", milliseconds),
								 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
								 true, ERROR, false);
		XactLockTableWait(xid, NULL, NULL, XLTW_None);
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = resources;

	if (error != NULL && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
		ReThrowError(error);
	return error == NULL;
}

bool
wait_unless_deadlock(TransactionId xid)
{
	int slice = Max(Min(DeadlockTimeout / 4, MAX_SLICE_MILLISECONDS), 1);

	for (int64 waited = 0; TransactionIdIsInProgress(xid); waited += slice)
	{
		if (is_waiting_for_us(xid))
			return false;
		if (LockTimeout > 0 && waited >= LockTimeout)
			ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
					errmsg("canceling statement due to lock timeout"));
		if (wait_at_most(xid, slice))
			break;
	}
	return true;
}
