/*
 * visible_rows.c
 *		Runs a query as a client, to learn whether an actor could read given
 *		rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"

#include "core/actor.h"
#include "core/roles.h"
#include "query/reply.h"
#include "query/statement.h"

/* As the caller, since a policy may name what a client cannot look up. */
static Query *
parse_query(const char *sql)
{
	List *statements = pg_parse_query(sql);
	Query *query = list_length(statements) == 1
					   ? parse_analyze_fixedparams(linitial(statements), sql,
												   NULL, 0, NULL)
					   : NULL;

	if (query == NULL || query_writes(query))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the text must be one query"));
	return query;
}

/*
 * Arguments: a user, or NULL for the bound actor; and a query made of a
 * table's policies.
 */
PG_FUNCTION_INFO_V1(wicket_client_finds_any);
Datum
wicket_client_finds_any(PG_FUNCTION_ARGS)
{
	Actor user = {.kind = ACTOR_USER, .user_id = PG_GETARG_BYTES(0)};
	const char *sql =
		PG_ARGISNULL(1) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(1));
	Query *query = parse_query(sql);
	Rows *rows = rows_create(0);
	int nest_level;
	int security;
	Oid caller;

	GetUserIdAndSecContext(&caller, &security);
	SetUserIdAndSecContext(get_role_oid(CLIENT_ROLE, false),
						   security | SECURITY_RESTRICTED_OPERATION);
	nest_level = actor_push(user.user_id.data != NULL ? actor_as_bound(&user)
													  : actor_require());
	read_rows(pg_plan_query(linitial(pg_rewrite_query(query)), sql, 0, NULL),
			  sql, rows);
	actor_pop(nest_level);
	SetUserIdAndSecContext(caller, security);
	PG_RETURN_BOOL(rows->is_truncated);
}
