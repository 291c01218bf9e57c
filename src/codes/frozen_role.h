/*
 * frozen_role.h
 *		What a frozen role grants, as cached.
 */
#ifndef WICKET_FROZEN_ROLE_H
#define WICKET_FROZEN_ROLE_H

#include "utils/uuid.h"

#include "core/name_map.h"
#include "core/cache.h"

/* A skill or an MCP server. Its detail, a jsonb, follows it. */
typedef struct FrozenItem
{
	pg_uuid_t id;
	char detail[FLEXIBLE_ARRAY_MEMBER];
} FrozenItem;

/* Denied skills are left out, and so are the grants that came with them. */
typedef struct FrozenRole
{
	NameMapOffset grants;  /* capability: a skill's id, or empty if direct */
	NameMapOffset denials; /* capabilities */
	NameMapOffset skills;  /* name: FrozenItem */
	NameMapOffset mcp_servers; /* name: FrozenItem */
} FrozenRole;

/* Finds a row of wicket_private.snapshots. A code's has the code's id. */
extern const IndexName snapshots_by_id;

extern void frozen_role_init(void);

/* NULL if there is none. The cache must have been refreshed. */
extern const FrozenRole *frozen_role(const pg_uuid_t *snapshot_id);

#endif
