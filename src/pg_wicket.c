/*
 * pg_wicket.c
 *		Library entry point: starts each room, in dependency order.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "access/grants.h"
#include "access/group_index.h"
#include "access/groups.h"
#include "access/notable_users.h"
#include "agents/channels.h"
#include "agents/reach.h"
#include "agents/sender_names.h"
#include "agents/sessions.h"
#include "codes/corpus.h"
#include "codes/visitor.h"
#include "core/actor.h"
#include "core/cache.h"
#include "core/crypto.h"
#include "core/plans.h"
#include "core/roles.h"
#include "core/token.h"
#include "entry/nonces.h"
#include "guard/guard.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	crypto_init();
	roles_init();
	scan_init();
	cache_init();
	actor_init();
	token_init();
	plans_init();

	groups_init();
	notable_users_init();
	grants_init();
	group_index_init();

	guard_init();

	channels_init();
	sender_names_init();
	reach_init();
	agent_sessions_init();

	visitor_init();
	corpus_init();

	nonces_init();

	MarkGUCPrefixReserved("wicket");
}
