/*
 * paid_requests.c
 *		The requests that this transaction has paid for, and not yet written.
 *
 * A caller may ask guard_decide, and then insert the row into a guarded table,
 * which asks again. The row must neither be charged twice nor need a second
 * approval. The list follows savepoints, as the charges themselves do.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/jsonb_utils.h"
#include "core/xact_end.h"
#include "guard/paid_requests.h"
#include "guard/pinned_settings.h"
#include "guard/workflow.h"

/* Past this a request is forgotten, and its row is decided on its own. */
#define MAX_REMEMBERED_BYTES ((Size) 64 * 1024 * 1024)

/* Comparing spellings runs SQL, so only the latest requests are tried. */
#define MAX_RESPELLINGS 32

typedef struct PaidRequest
{
	/* distinguishes the operator from an actor that it binds later */
	ActorKind actor_kind;
	Bytes action;
	Bytes agent_group_id; /* "07" and 7 are one number, but two groups */
	Jsonb *payload;
	bool was_approved;
	SubTransactionId paid_in;
	SubTransactionId taken_in;
} PaidRequest;

static List *paid_requests = NIL;
static int first_untaken = 0;
static Size remembered_bytes = 0;

void
remember_paid_request(const Request *request, bool was_approved)
{
	Size payload_size = VARSIZE(request->payload);
	MemoryContext caller;
	PaidRequest *entry;

	remembered_bytes +=
		sizeof(PaidRequest) + request->action.length + payload_size;
	if (remembered_bytes > MAX_REMEMBERED_BYTES)
		return;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	entry = palloc(sizeof(PaidRequest));
	*entry = (PaidRequest){
		request->actor->kind,
		bytes_copy(request->action),
		bytes_copy(request->agent_group_id),
		memcpy(palloc(payload_size), request->payload, payload_size),
		was_approved,
		GetCurrentSubTransactionId(),
		InvalidSubTransactionId};
	paid_requests = lappend(paid_requests, entry);
	MemoryContextSwitchTo(caller);
}

/* Only built-in types, whose input functions run no one else's code. */
NullableDatum
spelling_types(const Request *request)
{
	StringInfoData types;

	if (request->columns == NULL)
		return (NullableDatum){.isnull = true};

	initStringInfo(&types);
	appendStringInfoChar(&types, '{');
	for (int i = 0; i < request->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(request->columns, i);
		Oid type = getBaseType(column->atttypid);

		if (type >= FirstGenbkiObjectId || type == JSONBOID || type == JSONOID)
			continue;
		if (type == INT2OID || type == INT4OID || type == INT8OID)
			type = NUMERICOID;
		appendStringInfoString(&types, types.len > 1 ? ", " : "");
		escape_json(&types, NameStr(column->attname));
		appendStringInfo(&types, ": %u", type);
	}
	appendStringInfoChar(&types, '}');
	return (NullableDatum){parse_jsonb(types.data)};
}

static bool
could_cover(const PaidRequest *entry, const Request *row, bool must_be_approved)
{
	return entry->taken_in == InvalidSubTransactionId &&
		   entry->actor_kind == row->actor->kind &&
		   (entry->was_approved || !must_be_approved) &&
		   bytes_equal(entry->action, row->action) &&
		   bytes_equal(entry->agent_group_id, row->agent_group_id);
}

static bool
is_respelling(const PaidRequest *entry, const Request *row)
{
	NullableDatum arguments[] = {{PointerGetDatum(entry->payload)},
								 {PointerGetDatum(row->payload)},
								 spelling_types(row)};
	int settings = settings_pin(SYSTEM_SEARCH_PATH);
	NullableDatum result =
		call_workflow("is_respelling", lengthof(arguments), arguments);

	settings_unpin(settings);
	return DatumGetBool(result.value);
}

/*
 * use_capability has no payload to give, so a visitor's row may add to its
 * request's.
 */
static bool
has_payload_of(const PaidRequest *entry, const Request *row,
			   bool must_be_approved)
{
	if (row->actor->kind == ACTOR_VISITOR && !must_be_approved)
		return DatumGetBool(
			DirectFunctionCall2(jsonb_contains, PointerGetDatum(row->payload),
								PointerGetDatum(entry->payload)));
	return compareJsonbContainers(&entry->payload->root, &row->payload->root) ==
		   0;
}

static PaidRequest *
find_paid_request(const Request *row, bool must_be_approved)
{
	int respellings = 0;

	for (int i = first_untaken; i < list_length(paid_requests); i++)
	{
		PaidRequest *entry = list_nth(paid_requests, i);

		if (could_cover(entry, row, must_be_approved) &&
			has_payload_of(entry, row, must_be_approved))
			return entry;
	}
	for (int i = list_length(paid_requests) - 1; i >= first_untaken; i--)
	{
		PaidRequest *entry = list_nth(paid_requests, i);

		if (could_cover(entry, row, must_be_approved) &&
			respellings++ < MAX_RESPELLINGS && is_respelling(entry, row))
			return entry;
	}
	return NULL;
}

bool
is_paid_for(const Request *row)
{
	return row->purpose == PURPOSE_WRITE_ROW &&
		   find_paid_request(row, false) != NULL;
}

bool
take_paid_request(const Request *row, bool must_be_approved)
{
	PaidRequest *entry = find_paid_request(row, must_be_approved);

	if (entry == NULL)
		return false;
	entry->taken_in = GetCurrentSubTransactionId();
	while (first_untaken < list_length(paid_requests) &&
		   ((PaidRequest *) list_nth(paid_requests, first_untaken))->taken_in !=
			   InvalidSubTransactionId)
		first_untaken++;
	return true;
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (!ends_transaction(event))
		return;
	paid_requests = NIL;
	first_untaken = 0;
	remembered_bytes = 0;
}

/* A subtransaction's id is lower than those of all that it contains. */
static void
end_subtransaction(SubXactEvent event, SubTransactionId subtransaction,
				   SubTransactionId parent, void *arg)
{
	ListCell *cell;

	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	while (paid_requests != NIL &&
		   ((PaidRequest *) llast(paid_requests))->paid_in >= subtransaction)
		paid_requests = list_delete_last(paid_requests);
	foreach(cell, paid_requests)
		if (((PaidRequest *) lfirst(cell))->taken_in >= subtransaction)
			((PaidRequest *) lfirst(cell))->taken_in = InvalidSubTransactionId;
	first_untaken = 0;
}

void
paid_requests_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
	RegisterSubXactCallback(end_subtransaction, NULL);
}
