/*
 * event_triggers.c
 *		The event triggers that keep DDL from removing a table's protection or
 *		guard.
 *
 * The rules are in sql/tables/. This file tells them what SQL cannot see: what
 * kind of command ran, and whether it is one of our own repairs.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "commands/policy.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "core/actor.h"
#include "core/compat.h"
#include "core/objects.h"
#include "tables/registry.h"

/* No SQL can set this, as it could a setting. */
static bool in_own_ddl = false;

static EventTriggerData *
event_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as an event trigger"));
	return (EventTriggerData *) fcinfo->context;
}

static bool
is_own_command(void)
{
	return in_own_ddl || in_own_extension_script();
}

/* Does the command create a policy or trigger of ours, as a restore does? */
static bool
creates_our_policy_or_trigger(const Node *command)
{
	if (IsA(command, CreatePolicyStmt))
		return purpose_of_name(
				   ((const CreatePolicyStmt *) command)->policy_name) != NULL;
	return IsA(command, CreateTrigStmt) &&
		   !((const CreateTrigStmt *) command)->replace &&
		   purpose_of_name(((const CreateTrigStmt *) command)->trigname) !=
			   NULL;
}

static void
add_relation(ArrayBuildState *relations, const RangeVar *name)
{
	accumArrayResult(relations,
					 ObjectIdGetDatum(RangeVarGetRelid(name, NoLock, true)),
					 false, OIDOID, CurrentMemoryContext);
}

/* A new generation expression would change the column in every row. */
static void
refuse_new_expression(const RangeVar *name, const char *column)
{
	Oid table = RangeVarGetRelid(name, NoLock, true);

	if (rule_reading(table, get_attnum(table, column)) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg(
				"cannot change the expression of column \"%s\", because the table's protection or guard reads it",
				column),
			errhint(
				"Call wicket.unprotect() or wicket.unguard_table() first, in the same transaction."));
}

static const char *
effect_of_alter_table(const AlterTableStmt *command, ArrayBuildState *named)
{
	const char *effect = "alters";
	ListCell *cell;

	foreach(cell, command->cmds)
	{
		const AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);

		if (sets_expression(step))
			refuse_new_expression(command->relation, step->name);
		if (step->def != NULL && IsA(step->def, PartitionCmd))
			add_relation(named, castNode(PartitionCmd, step->def)->name);
		if (step->subtype == AT_AttachPartition ||
			step->subtype == AT_AddInherit || step->subtype == AT_ChangeOwner)
			effect = "connects";
	}
	return effect;
}

/*
 * What wicket_private.after_command() must know of the command, or NULL if it
 * cannot expose rows. One that "connects" may create a new path to a table's
 * rows, such as a view or a child.
 */
static const char *
effect_of(const Node *command, ArrayBuildState *named)
{
	const GrantStmt *grant = (const GrantStmt *) command;
	ListCell *cell;

	switch (nodeTag(command))
	{
		case T_AlterTableStmt:
			return effect_of_alter_table((const AlterTableStmt *) command,
										 named);
		case T_GrantStmt:
			if (!grant->is_grant || grant->objtype != OBJECT_TABLE)
				return NULL;
			if (grant->targtype != ACL_TARGET_OBJECT)
				return "grants in a schema";
			foreach(cell, grant->objects)
				add_relation(named, lfirst_node(RangeVar, cell));
			return "alters";
		case T_RenameStmt:
			switch (((const RenameStmt *) command)->renameType)
			{
				case OBJECT_COLUMN:
				case OBJECT_ATTRIBUTE:
					return "renames a column";
				default:
					return "renames";
			}
		case T_AlterObjectSchemaStmt:
			return "renames";
		case T_CreateTrigStmt:
			if (((const CreateTrigStmt *) command)->replace)
				return "replaces a trigger";
			return creates_our_policy_or_trigger(command) ? "restores a part"
														  : "alters";
		case T_CreatePolicyStmt:
			return creates_our_policy_or_trigger(command) ? "restores a part"
														  : "alters";
		case T_AlterPolicyStmt:
			return "alters";
		case T_RefreshMatViewStmt:
			/* A function that it calls may have been replaced. */
			return "connects";
		case T_CommentStmt:
		case T_DropStmt:
		case T_IndexStmt:
		case T_ReindexStmt:
			return NULL;
		default:
			return "connects";
	}
}

/*
 * No action's function runs in a session that has a temporary domain, so a
 * client could leave one to deny whoever has the connection next.
 */
static void
refuse_temporary_domain(const CreateDomainStmt *command)
{
	char *name;

	if (session_is_client() &&
		isTempNamespace(
			QualifiedNameGetCreationNamespace(command->domainname, &name)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to create a temporary domain"),
				errhint("Use a check constraint on the temporary table."));
}

/*
 * A policy or trigger of ours on a parent is copied to its children. Other
 * workers of a parallel restore lock a child and then its parent, or the other
 * way round, so no order is safe: we wait only while we hold none of them.
 */
static void
lock_whole_tree(Oid parent)
{
	List *tree = find_all_inheritors(parent, NoLock, NULL);
	int locked = 0;

	while (locked < list_length(tree))
	{
		Oid next = list_nth_oid(tree, locked);

		CHECK_FOR_INTERRUPTS();
		if (ConditionalLockRelationOid(next, AccessExclusiveLock))
		{
			locked++;
			continue;
		}
		while (locked > 0)
			UnlockRelationOid(list_nth_oid(tree, --locked),
							  AccessExclusiveLock);
		LockRelationOid(next, AccessExclusiveLock);
		tree = lcons_oid(next, list_delete_oid(tree, next));
		locked = 1;
	}
}

/*
 * A restore creates a table's policies and triggers one by one, and after the
 * first we have already created the rest. So drop the one that exists.
 * ddl_command_end then checks that the new one is right.
 */
PG_FUNCTION_INFO_V1(wicket_on_command_start);
Datum
wicket_on_command_start(PG_FUNCTION_ARGS)
{
	Node *command = event_of(fcinfo)->parsetree;
	bool is_policy = IsA(command, CreatePolicyStmt);
	const RangeVar *name;
	ObjectAddress part;
	Oid table;

	if (IsA(command, CreateDomainStmt))
		refuse_temporary_domain(castNode(CreateDomainStmt, command));
	if (!creates_our_policy_or_trigger(command) || is_own_command())
		PG_RETURN_VOID();

	name = is_policy ? castNode(CreatePolicyStmt, command)->table
					 : castNode(CreateTrigStmt, command)->relation;
	lock_whole_tree(RangeVarGetRelidExtended(
		name, NoLock, 0, RangeVarCallbackOwnsRelation, NULL));
	table = RangeVarGetRelidExtended(name, AccessExclusiveLock, 0,
									 RangeVarCallbackOwnsRelation, NULL);
	if (is_policy)
		ObjectAddressSet(
			part, PolicyRelationId,
			get_relation_policy_oid(
				table, castNode(CreatePolicyStmt, command)->policy_name, true));
	else
		ObjectAddressSet(
			part, TriggerRelationId,
			get_trigger_oid(table, castNode(CreateTrigStmt, command)->trigname,
							true));

	if (OidIsValid(part.objectId) && table_has_rule(table))
	{
		performDeletion(&part, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
		CommandCounterIncrement();
	}
	PG_RETURN_VOID();
}

/* Is a USING clause missing, or a mere cast of the column, as ORMs write it? */
static bool
is_cast_of_column(const Node *expression, const char *column)
{
	const List *fields;

	if (expression == NULL)
		return true;
	if (IsA(expression, TypeCast))
		return is_cast_of_column(((const TypeCast *) expression)->arg, column);
	if (!IsA(expression, ColumnRef))
		return false;
	fields = ((const ColumnRef *) expression)->fields;
	return list_length(fields) == 1 && IsA(linitial(fields), String) &&
		   strcmp(strVal(linitial(fields)), column) == 0;
}

/* Does the rewrite only convert columns that no protection or guard reads? */
static bool
only_converts(const Node *command, Oid table)
{
	ListCell *cell;

	if (!IsA(command, AlterTableStmt))
		return false;
	foreach(cell, ((const AlterTableStmt *) command)->cmds)
	{
		const AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);

		if (step->subtype == AT_AlterColumnType &&
			(!is_cast_of_column(castNode(ColumnDef, step->def)->raw_default,
								step->name) ||
			 rule_reading(table, get_attnum(table, step->name)) != NULL))
			return false;
	}
	return true;
}

/* Runs as the user, whose search_path the command's names were meant for. */
PG_FUNCTION_INFO_V1(wicket_on_schema_change);
Datum
wicket_on_schema_change(PG_FUNCTION_ARGS)
{
	const EventTriggerData *event = event_of(fcinfo);
	ArrayBuildState *named;
	const char *effect;

	if (is_own_command())
		PG_RETURN_VOID();
	if (strcmp(event->event, "sql_drop") == 0)
		return OidFunctionCall0(private_function_oid("after_drop", 0));
	if (strcmp(event->event, "table_rewrite") == 0)
	{
		Datum table = OidFunctionCall0(F_PG_EVENT_TRIGGER_TABLE_REWRITE_OID);

		if (table_has_rule(DatumGetObjectId(table)) &&
			!only_converts(event->parsetree, DatumGetObjectId(table)))
			OidFunctionCall0(private_function_oid("before_rewrite", 0));
		PG_RETURN_VOID();
	}

	named = initArrayResult(OIDOID, CurrentMemoryContext, false);
	effect = effect_of(event->parsetree, named);
	if (effect != NULL)
		OidFunctionCall2(
			private_function_oid("after_command", 2),
			call_on_latest("relations_of_command", 2,
						   makeArrayResult(named, CurrentMemoryContext),
						   CStringGetTextDatum(effect)),
			CStringGetTextDatum(effect));
	PG_RETURN_VOID();
}

/* An extension script would record a REVOKE as an initial privilege. */
PG_FUNCTION_INFO_V1(wicket_run_own_ddl);
Datum
wicket_run_own_ddl(PG_FUNCTION_ARGS)
{
	const char *statements = text_to_cstring(PG_GETARG_TEXT_PP(0));
	bool was_in_own_ddl = in_own_ddl;

	in_own_ddl = true;
	PG_TRY();
	{
		execute_outside_script(statements);
	}
	PG_FINALLY();
	{
		in_own_ddl = was_in_own_ddl;
	}
	PG_END_TRY();
	PG_RETURN_VOID();
}
