/*
 * client_locks.c
 *		Keeps a client from locking tables.
 *
 * LOCK TABLE in a mode that blocks readers or writers takes UPDATE or DELETE
 * on the whole table. A hook is not enough, since a client need not load this
 * library. So sql/finish.sql gives wicket_client neither privilege. UPDATE is
 * granted by column. DELETE cannot be, so this file waives it, for one
 * statement, on the tables where wicket_host has it. The policies still choose
 * the rows.
 *
 * The application's tables have the grants that it chose, and only the hook.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "core/actor.h"
#include "core/compat.h"
#include "core/objects.h"
#include "core/roles.h"
#include "tables/client_locks.h"

static ExecutorStart_hook_type next_executor_start;
static ProcessUtility_hook_type next_process_utility;

static Oid
checked_role(const PlanPermission *needed)
{
	return OidIsValid(needed->checkAsUser) ? needed->checkAsUser : GetUserId();
}

static bool
has_delete(Oid role, Oid table)
{
	return pg_class_aclcheck(table, role, ACL_DELETE) == ACLCHECK_OK;
}

static bool
may_waive_delete(const PlanPermission *needed)
{
	Oid role = checked_role(needed);

	return (needed->requiredPerms & ACL_DELETE) &&
		   is_wicket_relation(needed->relid) &&
		   !has_delete(role, needed->relid) &&
		   has_privs_of_role(role, get_role_oid(CLIENT_ROLE, false)) &&
		   has_delete(get_role_oid(HOST_ROLE, false), needed->relid);
}

/* FOR UPDATE and FOR SHARE ask for the UPDATE privilege, but on no column. */
static void
refuse_row_locks(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan_permissions(plan))
	{
		const PlanPermission *needed = lfirst(cell);

		if ((needed->requiredPerms & ACL_SELECT_FOR_UPDATE) &&
			bms_is_empty(needed->updatedCols) &&
			is_wicket_relation(needed->relid) &&
			!has_privs_of_role(checked_role(needed),
							   get_role_oid(HOST_ROLE, true)) &&
			session_is_client())
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("permission denied to lock rows of table \"%s\"",
						   get_rel_name(needed->relid)),
					errdetail("A client's lock could delay a revocation."),
					errhint("Leave out FOR UPDATE or FOR SHARE."));
	}
}

static void
start_query(QueryDesc *query, int flags)
{
	const PlannedStmt *plan = query->plannedstmt;
	ListCell *cell;

	refuse_row_locks(plan);
	foreach(cell, plan_permissions(plan))
	{
		PlanPermission *needed;

		if (!may_waive_delete(lfirst(cell)))
			continue;

		/* The plan may be a cached one, which another role will run. */
		if (query->plannedstmt == plan)
			query->plannedstmt = copyObjectImpl(plan);
		needed = list_nth(plan_permissions(query->plannedstmt),
						  foreach_current_index(cell));
		needed->requiredPerms =
			(needed->requiredPerms & ~ACL_DELETE) | ACL_SELECT;
	}
	next_executor_start(query, flags);
}

static void
refuse_table_locks(PlannedStmt *statement, const char *text,
				   bool read_only_tree, ProcessUtilityContext context,
				   ParamListInfo params, QueryEnvironment *environment,
				   DestReceiver *dest, QueryCompletion *completion)
{
	const Node *command = statement->utilityStmt;

	/* A definer function's lock is its owner's choice. */
	if (IsA(command, LockStmt) &&
		((const LockStmt *) command)->mode > RowExclusiveLock &&
		GetUserId() == GetOuterUserId() && session_is_client())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to lock a table in this mode"),
				errdetail("A client's lock would stall every other actor."),
				errhint("Lock the rows that you need with FOR UPDATE."));
	next_process_utility(statement, text, read_only_tree, context, params,
						 environment, dest, completion);
}

void
client_locks_init(void)
{
	next_process_utility =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = refuse_table_locks;
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_query;
}
