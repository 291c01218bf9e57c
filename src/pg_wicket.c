/*
 * pg_wicket.c
 *		Library entry point: starts each room, in dependency order.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "access/grants.h"
#include "access/group_index.h"
#include "access/groups.h"
#include "agents/agent_scope.h"
#include "agents/channels.h"
#include "agents/sessions.h"
#include "codes/corpus.h"
#include "codes/site.h"
#include "codes/tools.h"
#include "codes/visitor.h"
#include "core/actor.h"
#include "core/cache.h"
#include "core/crypto.h"
#include "core/error_context.h"
#include "core/plans.h"
#include "core/releases.h"
#include "core/roles.h"
#include "core/subscriber.h"
#include "core/token.h"
#include "entry/nonces.h"
#include "entry/shared_counters.h"
#include "guard/guard.h"
#include "query/session_marks.h"
#include "tables/cascade.h"
#include "tables/client_locks.h"
#include "tables/exemption.h"
#include "tables/nearest.h"
#include "tables/orphans.h"
#include "tables/parent_index.h"
#include "tables/registry.h"
#include "tables/row_counts.h"
#include "tables/search_index.h"
#include "tables/upsert.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* PG_MODULE_MAGIC compares only the major version with the headers'. */
static void
check_server_release(void)
{
	int version =
		pg_strtoint32(GetConfigOption("server_version_num", false, false));

	if (!RELEASE_IS_SUPPORTED(version))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("pg_wicket does not support PostgreSQL %d.%d",
					   version / 10000, version % 10000),
				errhint("Update the server to the latest minor release of "
						"PostgreSQL %d, and restart it.",
						version / 10000));
}

void
_PG_init(void)
{
	check_server_release();

	crypto_init();
	roles_init();
	subscriber_init();
	scan_init();
	cache_init();
	actor_init();
	token_init();
	plans_init();

	groups_init();
	permission_init();
	grants_init();
	group_index_init();

	upsert_init();
	cascade_init();
	orphans_init();
	exemption_init();
	parent_index_init();
	search_index_init();
	nearest_path_init();
	row_counts_init();
	client_locks_init();
	registry_init();

	guard_init();

	channels_init();
	agent_scope_init();
	agent_sessions_init();

	visitor_init();
	site_init();
	corpus_init();
	tools_init();

	shared_counters_init();
	nonces_init();

	session_marks_init();

	MarkGUCPrefixReserved("wicket");

	/* Last, so that the other fmgr hooks have run before it throws. */
	error_context_init();
}
