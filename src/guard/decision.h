/*
 * decision.h
 *		A decision, and its form as a wicket.decision.
 */
#ifndef WICKET_DECISION_H
#define WICKET_DECISION_H

#include "core/bytes.h"

/* The reasons that more than one file gives or tests for. */
#define HIDDEN_REASON "hidden"
#define OVER_BUDGET_REASON "over_budget"
#define TAINTED_REASON "tainted"

typedef enum Effect
{
	EFFECT_ALLOW,
	EFFECT_HOLD,
	EFFECT_DENY,
	EFFECT_COUNT
} Effect;

typedef struct Decision
{
	Effect effect;
	Bytes reason;
	Bytes approval_id; /* a uuid's 16 bytes */
	Bytes approver_user_id;
} Decision;

extern void decision_init(void);
extern const char *effect_name(Effect effect);
extern Decision denial(const char *reason);
extern bool is_guards_own_hold(Bytes hold_reason);
extern Datum decision_to_datum(const Decision *decision);

/* Raises if it has no effect. The fields point into the datum. */
extern Decision decision_from_datum(Datum datum);

#endif
