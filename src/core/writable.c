/*
 * writable.c
 *		Refuses to write on a standby, a logical subscriber, or when read-only.
 *
 * A write on a subscriber does not reach the publisher. A grant or a seat
 * could then be spent once in each database, and a clashing row would stop
 * replication, and with it every later revocation.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "core/fmgr_utils.h"
#include "core/objects.h"
#include "core/subscriber.h"
#include "core/writable.h"

/* These keep the statement out of the log: it may hold a code as a literal. */
static void
refuse_on_subscriber(const char *table)
{
	if (is_subscriber())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot write to table \"%s\" on a logical subscriber",
					   table),
				errhint("Call the publisher, or drop the subscription if this "
						"database is to take its place."),
				errhidestmt(true));
}

static void
refuse_if_read_only(const char *action)
{
	if (XactReadOnly)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot %s in a read-only transaction", action),
				RecoveryInProgress()
					? errhint("This server is a standby. Call the primary.")
					: errhint("Call it in a transaction that may write."),
				errhidestmt(true));
}

/*
 * Most writers would lock the audit log sooner or later. Taking that lock
 * first lets exclude_writers() wait for them all without a deadlock.
 */
static Oid
writers_lock(void)
{
	return wicket_relation_oid(PUBLIC_SCHEMA, "audit_log");
}

static void
join_writers(void)
{
	LockRelationOid(writers_lock(), RowExclusiveLock);
}

PG_FUNCTION_INFO_V1(wicket_join_writers);
Datum
wicket_join_writers(PG_FUNCTION_ARGS)
{
	join_writers();
	PG_RETURN_VOID();
}

/*
 * Every writer queues behind this lock. So an idle transaction is waited for
 * before the lock is asked for, and from then until the commit no wait is
 * without a limit.
 */
PG_FUNCTION_INFO_V1(wicket_exclude_writers);
Datum
wicket_exclude_writers(PG_FUNCTION_ARGS)
{
	const int max_wait_ms = 10000;
	LOCKTAG tag;

	refuse_if_read_only("lock out writers");
	SET_LOCKTAG_RELATION(tag, MyDatabaseId, writers_lock());
	WaitForLockers(tag, ShareLock, false);
	if (LockTimeout == 0 || LockTimeout > max_wait_ms)
		(void) set_config_option("lock_timeout", psprintf("%d", max_wait_ms),
								 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
								 true, ERROR, false);
	LockRelationOid(writers_lock(), ShareRowExclusiveLock);
	PG_RETURN_VOID();
}

bool
can_write(void)
{
	return !XactReadOnly && !is_subscriber();
}

void
require_can_write(const char *action, const char *table)
{
	if (can_write())
		return;
	refuse_if_read_only(action);
	refuse_on_subscriber(table);
	elog(ERROR, "cannot %s", action);
}

/* BEFORE each statement; replication itself fires no such trigger. */
PG_FUNCTION_INFO_V1(wicket_refuse_on_subscriber);
Datum
wicket_refuse_on_subscriber(PG_FUNCTION_ARGS)
{
	refuse_on_subscriber(
		RelationGetRelationName(trigger_data_of(fcinfo)->tg_relation));
	join_writers();
	return PointerGetDatum(NULL);
}

PG_FUNCTION_INFO_V1(wicket_require_writable);
Datum
wicket_require_writable(PG_FUNCTION_ARGS)
{
	refuse_if_read_only(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	join_writers();
	PG_RETURN_VOID();
}

/*
 * BEFORE each row. A session in the replica role still makes its own changes.
 */
PG_FUNCTION_INFO_V1(wicket_skip_row);
Datum
wicket_skip_row(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);

	if (IsLogicalWorker())
		return PointerGetDatum(NULL);
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(data->tg_event)
							   ? data->tg_newtuple
							   : data->tg_trigtuple);
}
