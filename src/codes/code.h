/*
 * code.h
 *		The live state of an access code, as cached.
 *
 * Everything here needs a refreshed cache.
 */
#ifndef WICKET_CODE_H
#define WICKET_CODE_H

#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "codes/columns.h"
#include "core/ids.h"
#include "core/name_map.h"
#include "guard/charges.h"

typedef struct Code
{
	pg_uuid_t id;
	TimestampTz active_until; /* NEVER if revoked */
	int64 generation;		  /* incremented each time the code is rotated */
	bool admits;			  /* false while it has no string */
	int32 max_members;
	int32 max_turns;
	int32 turns_per_period;
	Interval period;
	NameMapOffset quotas; /* capability: int32 */
	int32 owner_id_length;
	char owner_id[MAX_ID_BYTES];
} Code;

static inline Bytes
code_owner_id(const Code *code)
{
	return (Bytes){code->owner_id, code->owner_id_length};
}

extern void code_init(void);

/* NULL if the code is unknown, revoked or expired, or its owner disabled. */
extern const Code *active_code(Bytes code_id);

/*
 * The charge for one use. It is counted even with no quota, as the owner may
 * set one later.
 */
extern Charge *quota_charge(const Code *code, NameKey capability_id);

extern bool quota_is_used_up(const Code *code, NameKey capability_id);

#endif
