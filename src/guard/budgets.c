/*
 * budgets.c
 *		What a request would cost its budgets, and a standing approval.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/datum.h"

#include "core/fmgr_utils.h"
#include "core/token_limits.h"
#include "guard/budgets.h"
#include "guard/charges.h"

typedef enum Subject
{
	PER_AGENT,
	PER_USER,
	PER_SESSION,
	PER_TOKEN,
	PER_GROUP,
	PER_ORGANISATION
} Subject;

typedef struct Budget
{
	Interval period;
	pg_uuid_t id;
	Subject per;
	bool holds;
	int32 up_to[FLEXIBLE_ARRAY_MEMBER]; /* a numeric */
} Budget;

static const char *const subject_names[] = {
	[PER_AGENT] = "agent",	   [PER_USER] = "user",
	[PER_SESSION] = "session", [PER_TOKEN] = "token",
	[PER_GROUP] = "group",	   [PER_ORGANISATION] = "organisation",
};

static const IndexName budgets_by_action = {PUBLIC_SCHEMA,
											"budgets_action_idx"};

static Bytes
budget_of_row(RowScan *scan)
{
	Numeric up_to = DatumGetNumeric(scan_value(scan, "up_to"));
	Size size = offsetof(Budget, up_to) + VARSIZE(up_to);
	Budget *budget = palloc0(size);
	int per = name_position(scan_bytes(scan, "per"), subject_names,
							lengthof(subject_names));

	if (per < 0)
		elog(ERROR, "a budget has an unknown subject");
	budget->period = *DatumGetIntervalP(scan_value(scan, "period"));
	budget->id = *DatumGetUUIDP(scan_value(scan, "id"));
	budget->per = (Subject) per;
	budget->holds = bytes_are(scan_bytes(scan, "when_exceeded"), "hold");
	memcpy(budget->up_to, up_to, VARSIZE(up_to));
	return (Bytes){(const char *) budget, (int) size};
}

NameMapOffset
append_budgets(Reader *reader, Bytes action, StringInfo value)
{
	Datum key = bytes_to_datum(action);
	NameMapBuilder budgets = {0};
	RowScan scan;

	scan_begin(&scan, reader, &budgets_by_action, 1, &key);
	while (scan_next(&scan))
		name_map_add(&budgets, scan_bytes(&scan, "agent_group_id"),
					 budget_of_row(&scan));
	scan_end(&scan);
	return name_map_append(value, &budgets);
}

static Bytes
subject_of(Subject per, const Actor *actor, const Ancestry *ancestry)
{
	switch (per)
	{
		case PER_AGENT:
			return actor->agent_group_id;
		case PER_USER:
			return actor->user_id;
		case PER_SESSION:
			return actor->session_id;
		case PER_TOKEN:
			return root_token_id(actor);
		case PER_GROUP:
			return ancestry->depth > 0 ? ancestry->groups[0].name : NULL_BYTES;
		case PER_ORGANISATION:
			return ancestry_root(ancestry);
	}
	return NULL_BYTES;
}

static Charge *
charge_for(Bytes cached, const Request *request, const Ancestry *ancestry)
{
	const Budget *budget =
		memcpy(palloc(cached.length), cached.data, cached.length);
	Bytes subject = subject_of(budget->per, request->actor, ancestry);
	Charge *charge = palloc(sizeof(Charge));

	*charge =
		(Charge){budget->id,	  {bytes_to_cstring(subject), subject.length},
				 request->amount, (Numeric) budget->up_to,
				 &budget->period, budget->holds};
	return charge;
}

List *
budget_charges(const NameMap *budgets, const Request *request,
			   const Ancestry *ancestry)
{
	List *charges = NIL;

	if (name_map_count(budgets) == 0)
		return NIL;
	for (int i = 0; i <= ancestry->depth; i++)
		for (const NameEntry *entry = name_map_find(
				 budgets, i < ancestry->depth ? ancestry->groups[i]
											  : name_key(bytes_of_cstring("")));
			 entry != NULL; entry = name_map_earlier(budgets, entry))
			charges = lappend(
				charges, charge_for(entry_value(entry), request, ancestry));
	return charges;
}

static Charge *
standing_charge(HeapTupleHeader standing, const char *limit_column,
				Numeric amount)
{
	Charge *charge = palloc(sizeof(Charge));
	bool isnull;
	Datum id = GetAttributeByName(standing, "id", &isnull);
	Datum limit;

	if (isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a standing approval must have an id"));
	limit = GetAttributeByName(standing, limit_column, &isnull);
	*charge = (Charge){*DatumGetUUIDP(id), bytes_of_cstring(limit_column),
					   amount, isnull ? NULL : DatumGetNumeric(limit)};
	return charge;
}

List *
standing_approval_charges(Datum standing_approval, Numeric amount)
{
	HeapTupleHeader standing = DatumGetHeapTupleHeader(standing_approval);

	return list_make2(
		standing_charge(standing, "max_uses", int64_to_numeric(1)),
		standing_charge(standing, "up_to", amount));
}

/* Arguments: the standing approval, the payload, and any amount_key. */
PG_FUNCTION_INFO_V1(wicket_use_standing_approval);
Datum
wicket_use_standing_approval(PG_FUNCTION_ARGS)
{
	Numeric amount;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_BOOL(false);
	amount = payload_amount(PG_GETARG_JSONB_P(1), PG_GETARG_BYTES(2));
	PG_RETURN_BOOL(
		amount != NULL &&
		make_charges(standing_approval_charges(PG_GETARG_DATUM(0), amount),
					 false));
}

PG_FUNCTION_INFO_V1(wicket_budget_subjects);
Datum
wicket_budget_subjects(PG_FUNCTION_ARGS)
{
	return names_to_array(subject_names, lengthof(subject_names));
}
