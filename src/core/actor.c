/*
 * actor.c
 *		The actor that the transaction is bound to.
 *
 * The binding is a transaction-local setting, because settings follow
 * savepoints and reach parallel workers. Its check hook accepts a value only
 * from actor_bind() or from a worker's leader, so no SQL can make one. A value
 * that was set before the library was loaded goes through the same hook when
 * the setting is defined, and is thrown away.
 *
 * A binding says who the actor is, not that it is still valid. That is checked
 * at every use, from the cache and the clock.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/params.h"
#include "replication/logicalworker.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "core/actor.h"
#include "core/cache.h"
#include "core/clock.h"
#include "core/fmgr_utils.h"
#include "core/ids.h"
#include "core/leftovers.h"
#include "core/objects.h"
#include "core/roles.h"
#include "core/token.h"

#define ACTOR_SETTING "wicket.actor"

static const Actor no_one = {ACTOR_NONE};
static const Actor the_operator = {ACTOR_OPERATOR};

static char *packed_binding;
static const Actor *bound = NULL;
static bool setting_binding = false;

/* The bound actor's validity, as of a generation of the cache. */
static uint64 validated_generation = 0;
static TimestampTz bound_until;

/*
 * The start time of a statement that bound an actor outside a transaction
 * block. Reset to zero once the actor is used.
 */
static TimestampTz unused_since = 0;

static TimestampTz
never_valid(const Actor *actor)
{
	return NEVER;
}

static void
ignore_binding(bool is_bound)
{
}

ActorCheckHook actor_check_hook = never_valid;
BindingHook binding_hook = ignore_binding;

static bool
check_binding(char **packed, void **extra, GucSource source)
{
	bool from_leader = InitializingParallelWorker && source == PGC_S_SESSION;

	if (source == PGC_S_DEFAULT)
		return true;
	if (!setting_binding && !from_leader)
	{
		GUC_check_errcode(ERRCODE_INSUFFICIENT_PRIVILEGE);
		GUC_check_errmsg("parameter \"%s\" cannot be changed", ACTOR_SETTING);
		GUC_check_errhint("Use wicket.act_as_user(), wicket.act_as_agent() or "
						  "wicket.act_as_token().");
		return false;
	}

	*extra = guc_malloc(LOG, actor_unpacked_size(*packed));
	if (*extra == NULL)
		return false;
	actor_unpack(*packed, *extra);
	return true;
}

static void
assign_binding(const char *packed, void *extra)
{
	if (bound != NULL && extra == NULL)
	{
		/*
		 * Without GUC_NO_RESET, a superuser's RESET skips the check hook. It is
		 * the only way here but actor_pop() while the transaction is in
		 * progress, and the setting has not been touched yet.
		 */
		if (IsTransactionState() && !setting_binding)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("parameter \"%s\" cannot be reset", ACTOR_SETTING));
		binding_hook(false);
	}
	bound = extra;
	cache_generation++;
}

/*
 * Only at commit is it known that no statement follows the binding: a pipeline
 * is one transaction, but no transaction block.
 */
static void
warn_of_unused_binding(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT &&
		unused_since == GetCurrentStatementStartTimestamp())
		ereport(WARNING, errcode(ERRCODE_NO_ACTIVE_SQL_TRANSACTION),
				errmsg("the actor was bound outside a transaction block"),
				errdetail("The binding ended with this statement."),
				errhint("Run BEGIN first."), errhidestmt(true));
	unused_since = 0;
}

/* Every procedural language, SQL too, adds an error context while it runs. */
static bool
called_from_routine(void)
{
	return error_context_stack != NULL &&
		   error_context_stack->callback != ParamsErrorCallback;
}

void
actor_init(void)
{
	RegisterXactCallback(warn_of_unused_binding, NULL);
	DefineCustomStringVariable(
		ACTOR_SETTING, "Holds the actor that the transaction is bound to.",
		NULL, &packed_binding, "", PGC_SUSET,
		GUC_NO_SHOW_ALL | GUC_NO_RESET | GUC_NO_RESET_ALL | GUC_NOT_IN_SAMPLE |
			GUC_DISALLOW_IN_FILE | GUC_SUPERUSER_ONLY,
		check_binding, assign_binding, NULL);
}

static bool
is_absent_or_valid(Bytes id)
{
	return id.data == NULL || id_is_valid(id);
}

TimestampTz
actor_valid_until(const Actor *actor)
{
	TimestampTz until;

	if (!is_absent_or_valid(actor->user_id) ||
		!is_absent_or_valid(actor->agent_group_id) ||
		!is_absent_or_valid(actor->session_id) ||
		!is_absent_or_valid(actor->owner_id))
		return NEVER;

	until = actor_check_hook(actor);
	if (actor->token_hash.data != NULL)
	{
		TimestampTz token_until = token_valid_until(actor->token_hash);

		until = Min(until, token_until);
	}
	return until;
}

static inline bool
is_operator(void)
{
	return bound == NULL && role_is_admin();
}

const Actor *
actor_current(void)
{
	cache_refresh();
	if (is_operator())
		return &the_operator;
	if (bound == NULL)
		return &no_one;

	if (unlikely(validated_generation != cache_generation))
	{
		bound_until = actor_valid_until(bound);
		validated_generation = cache_generation;
		unused_since = 0;
	}
	return is_in_future(bound_until) ? bound : &no_one;
}

const Actor *
actor_as_bound(const Actor *actor)
{
	const Actor *current = actor_current();

	return actor_equal(actor, current) ? current : actor;
}

const Actor *
actor_responsible(void)
{
	return bound != NULL ? bound : actor_current();
}

const Actor *
actor_require(void)
{
	const Actor *actor = actor_current();

	if (likely(actor->kind != ACTOR_NONE))
		return actor;

	if (bound == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
			errmsg("no actor is bound"),
			errhint(
				"Run BEGIN, then wicket.act_as_user(), wicket.act_as_agent() "
				"or wicket.act_as_token(). A binding ends with its "
				"transaction."));
	if (bound->token_hash.data != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("the bound token is no longer valid"),
				errhint("Start a new transaction with a new token."));
	return actor;
}

bool
actor_is_bound(void)
{
	return bound != NULL;
}

bool
session_is_client(void)
{
	return bound != NULL ? !role_is_host() : is_client(GetOuterUserId());
}

static void
check_role_obeys_policies(void)
{
	Oid role = GetOuterUserId();

	/*
	 * The session user can undo SET ROLE, so check that role, unless it is the
	 * operator's.
	 */
	Oid login = session_can_become_admin() ? role : GetSessionUserId();
	const char *right;

	if (has_bypassrls_privilege(role))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("role \"%s\" cannot bind an actor",
				   GetUserNameFromId(role, false)),
			errdetail("It bypasses row-level security, so it would still see "
					  "every row."),
			errhint("Run SET ROLE wicket_host first."));

	right = role_unsafe_right(login);
	if (right != NULL)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("role \"%s\" cannot bind an actor",
					   GetUserNameFromId(login, false)),
				errdetail("It has %s, which no policy limits.", right),
				errhint("Revoke that, or use another login."));
}

static void
report_invalid(const Actor *actor)
{
	if (actor->token_hash.data != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
			errmsg("the token is not valid"),
			errhint("It may have expired or been revoked. Ask for a new one."));
	if (actor->kind == ACTOR_USER)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
			errmsg("the user is not valid"),
			errhint(
				"Give the id that wicket.ensure_user() returns, such as \"slack:ana\", of a user who is not disabled."));
	ereport(
		ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
		errmsg("the %s is not valid", actor->kind == ACTOR_NONE
										  ? "actor"
										  : actor_kind_name(actor->kind)),
		errhint("A user must exist and not be disabled, an agent group must "
				"exist, and a session must be open and belong to that group."));
}

static void
check_not_restricted(void)
{
	/* GUC_NOT_WHILE_SEC_REST would refuse definer functions as well. */
	if (InSecurityRestrictedOperation())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot bind an actor within a security-restricted "
					   "operation"),
				errhint("Bind it before the command starts."));
}

static void
check_valid(const Actor *actor)
{
	cache_refresh();
	if (!is_in_future(actor_valid_until(actor)))
		report_invalid(actor);
}

static void
set_binding(const Actor *actor)
{
	char *packed = actor_pack(actor);

	setting_binding = true;
	PG_TRY();
	{
		(void) set_config_option(ACTOR_SETTING, packed, PGC_SUSET,
								 PGC_S_SESSION, GUC_ACTION_LOCAL, true, ERROR,
								 false);
	}
	PG_FINALLY();
	{
		setting_binding = false;
	}
	PG_END_TRY();

	binding_hook(true);
}

void
actor_bind(const Actor *actor)
{
	check_not_restricted();
	check_role_obeys_policies();
	check_valid(actor);

	if (bound != NULL)
	{
		if (!actor_equal(bound, actor))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("another actor is already bound in this transaction"),
				errhint("Use one transaction for each actor."));
		if (!bytes_equal(bound->token_hash, actor->token_hash) ||
			!bytes_equal(bound->limits, actor->limits))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the actor is already bound in another way"),
					errdetail("A binding keeps its token and its limits."),
					errhint("Use one transaction for each token."));
		return;
	}

	check_leftovers(actor);

	set_binding(actor);
	if (!IsTransactionBlock() && !called_from_routine())
	{
		/*
		 * A binding hook may have validated it, which does not count as a use.
		 */
		validated_generation = 0;
		unused_since = GetCurrentStatementStartTimestamp();
	}
}

void
actor_check_impersonation(const Actor *actor)
{
	if (actor_current()->kind != ACTOR_OPERATOR)
		elog(ERROR, "only the operator can act in another's name");
	check_not_restricted();
	check_valid(actor);
}

int
actor_push(const Actor *actor)
{
	int nest_level = NewGUCNestLevel();

	set_binding(actor);
	return nest_level;
}

void
actor_pop(int nest_level)
{
	/*
	 * Roll the nest level back: on commit, a SET LOCAL value would last until
	 * the end of the transaction.
	 */
	setting_binding = true;
	AtEOXact_GUC(false, nest_level);
	setting_binding = false;
}

PG_FUNCTION_INFO_V1(wicket_current_actor);
Datum
wicket_current_actor(PG_FUNCTION_ARGS)
{
	return actor_to_datum(actor_current());
}

PG_FUNCTION_INFO_V1(wicket_responsible_actor);
Datum
wicket_responsible_actor(PG_FUNCTION_ARGS)
{
	return actor_to_datum(actor_responsible());
}

PG_FUNCTION_INFO_V1(wicket_require_actor);
Datum
wicket_require_actor(PG_FUNCTION_ARGS)
{
	return actor_to_datum(actor_require());
}

PG_FUNCTION_INFO_V1(wicket_is_operator);
Datum
wicket_is_operator(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_operator());
}

static void
require_operator(const char *action)
{
	if (!is_operator())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to %s", action),
				errhint("Only the operator may: a member of wicket_admin that "
						"has bound no actor."));
}

/* Not STRICT, which would let a NULL pass. */
PG_FUNCTION_INFO_V1(wicket_require_operator);
Datum
wicket_require_operator(PG_FUNCTION_ARGS)
{
	require_operator(PG_ARGISNULL(0) ? "do that"
									 : TextDatumGetCString(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(wicket_truncate_by_operator_only);
Datum
wicket_truncate_by_operator_only(PG_FUNCTION_ARGS)
{
	Oid table = RelationGetRelid(trigger_data_of(fcinfo)->tg_relation);

	if (!IsLogicalWorker())
		require_operator(
			psprintf("truncate table %s", qualified_relation_name(table)));
	return PointerGetDatum(NULL);
}

PG_FUNCTION_INFO_V1(wicket_is_unbound_host);
Datum
wicket_is_unbound_host(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(bound == NULL && !in_sandbox && role_is_host());
}

PG_FUNCTION_INFO_V1(wicket_bound_user);
Datum
wicket_bound_user(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	if (actor->kind != ACTOR_USER)
		PG_RETURN_NULL();
	return bytes_to_datum(actor->user_id);
}

PG_FUNCTION_INFO_V1(wicket_bound_token_hash);
Datum
wicket_bound_token_hash(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	if (actor->token_hash.data == NULL)
		PG_RETURN_NULL();
	return bytes_to_datum(actor->token_hash);
}

PG_FUNCTION_INFO_V1(wicket_actor_is_valid);
Datum
wicket_actor_is_valid(PG_FUNCTION_ARGS)
{
	Actor actor;

	actor_from_datum(PG_GETARG_DATUM(0), &actor);
	cache_refresh();
	PG_RETURN_BOOL(is_in_future(actor_valid_until(&actor)));
}
