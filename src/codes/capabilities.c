/*
 * capabilities.c
 *		What a code or a visitor may use now, from its frozen role and the
 *		owner's current settings.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "codes/capabilities.h"
#include "codes/code.h"
#include "codes/columns.h"
#include "codes/frozen_role.h"
#include "codes/owner.h"
#include "codes/visitor.h"
#include "core/actor.h"
#include "core/fmgr_utils.h"
#include "core/roles.h"

typedef enum Verdict
{
	CODE_INACTIVE,
	UNKNOWN_CAPABILITY,
	DISABLED_GLOBALLY,
	NOT_GRANTED,
	DENIED_BY_CODE,
	CONNECTOR_MISSING,
	QUOTA_EXHAUSTED,
	GRANTED
} Verdict;

static const char *const reasons[] = {
	[CODE_INACTIVE] = "code_inactive",
	[UNKNOWN_CAPABILITY] = "unknown_capability",
	[DISABLED_GLOBALLY] = "disabled_globally",
	[NOT_GRANTED] = "not_granted",
	[DENIED_BY_CODE] = "denied_by_code",
	[CONNECTOR_MISSING] = "connector_missing",
	[QUOTA_EXHAUSTED] = "quota_exhausted",
	[GRANTED] = "granted",
};

/* Pointers into the cache. With no role, there are no rights at all. */
typedef struct Rights
{
	const FrozenRole *role;
	const Owner *owner;
	const Catalog *catalog;
	const Code *code; /* NULL in a session without one */
} Rights;

static const Rights no_rights = {0};

static Rights
rights_of(Bytes owner_id, const pg_uuid_t *snapshot_id, const Code *code)
{
	const Owner *owner = enabled_owner(owner_id);

	if (owner == NULL)
		return no_rights;
	return (Rights){frozen_role(snapshot_id), owner, capability_catalog(),
					code};
}

static Rights
rights_of_code(Bytes code_id)
{
	const Code *code;

	cache_refresh();
	code = active_code(code_id);
	return code ? rights_of(code_owner_id(code), &code->id, code) : no_rights;
}

static Rights
rights_of_visitor(void)
{
	const Actor *actor = actor_require();
	const pg_uuid_t *snapshot_id = visitor_snapshot_id(actor);
	const Code *code = active_code(actor->code_id);

	if (snapshot_id == NULL || (code == NULL && actor->code_id.data != NULL))
		return no_rights;
	return rights_of(actor->owner_id, snapshot_id, code);
}

static bool
is_granted(const Rights *rights, NameKey capability_id)
{
	const NameMap *grants = name_map_at(rights->role, rights->role->grants);

	for (const NameEntry *grant = name_map_find(grants, capability_id);
		 grant != NULL; grant = name_map_earlier(grants, grant))
		if (grant->value_length == 0 ||
			name_map_has(rights->owner, rights->owner->skills,
						 name_key(entry_value(grant))))
			return true;
	return name_map_has(rights->catalog, rights->catalog->always,
						capability_id);
}

static bool
lacks_a_connector(const Rights *rights, NameKey capability_id)
{
	const NameMap *needs =
		name_map_at(rights->catalog, rights->catalog->connectors);

	for (const NameEntry *need = name_map_find(needs, capability_id);
		 need != NULL; need = name_map_earlier(needs, need))
		if (!name_map_has(rights->owner, rights->owner->connected,
						  name_key(entry_value(need))))
			return true;
	return false;
}

static Verdict
check_capability(const Rights *rights, NameKey capability_id)
{
	if (rights->role == NULL)
		return CODE_INACTIVE;
	if (!name_map_has(rights->catalog, rights->catalog->capabilities,
					  capability_id))
		return UNKNOWN_CAPABILITY;
	if (name_map_has(rights->owner, rights->owner->disabled, capability_id))
		return DISABLED_GLOBALLY;
	if (!is_granted(rights, capability_id))
		return NOT_GRANTED;
	if (name_map_has(rights->role, rights->role->denials, capability_id))
		return DENIED_BY_CODE;
	if (lacks_a_connector(rights, capability_id))
		return CONNECTOR_MISSING;
	if (rights->code != NULL && quota_is_used_up(rights->code, capability_id))
		return QUOTA_EXHAUSTED;
	return GRANTED;
}

static void
put_row(ReturnSetInfo *result, Datum kind, Bytes name, const char *detail)
{
	Datum values[] = {kind, bytes_to_datum(name), PointerGetDatum(detail)};
	bool nulls[] = {false, false, detail == NULL};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Lists those of the candidates that are allowed and not in listed. */
static void
list_capabilities(ReturnSetInfo *result, const Rights *rights,
				  const NameMap *candidates, const NameMap *listed)
{
	Datum kind = CStringGetTextDatum("capability");
	const NameEntry *entry = NULL;

	while ((entry = name_map_next(candidates, entry)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (entry->is_latest &&
			(listed == NULL || !name_map_find(listed, entry_key(entry))) &&
			check_capability(rights, entry_key(entry)) == GRANTED)
			put_row(result, kind, entry_name(entry), NULL);
	}
}

static void
list_items(ReturnSetInfo *result, const char *kind_name, const NameMap *frozen,
		   const NameMap *enabled, bool with_detail)
{
	Datum kind = CStringGetTextDatum(kind_name);
	const NameEntry *entry = NULL;

	while ((entry = name_map_next(frozen, entry)) != NULL)
	{
		const FrozenItem *item = (const FrozenItem *) entry_value(entry).data;

		CHECK_FOR_INTERRUPTS();
		if (name_map_find(enabled, name_key(BYTES_OF(item->id))) != NULL)
			put_row(result, kind, entry_name(entry),
					with_detail ? item->detail : NULL);
	}
}

static Datum
list_rights(FunctionCallInfo fcinfo, Rights rights, bool with_detail)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	const FrozenRole *role = rights.role;
	const Owner *owner = rights.owner;
	const NameMap *always;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (role == NULL)
		return (Datum) 0;

	always = name_map_at(rights.catalog, rights.catalog->always);
	list_capabilities(result, &rights, always, NULL);
	list_capabilities(result, &rights, name_map_at(role, role->grants), always);
	list_items(result, "skill", name_map_at(role, role->skills),
			   name_map_at(owner, owner->skills), with_detail);
	list_items(result, "mcp_server", name_map_at(role, role->mcp_servers),
			   name_map_at(owner, owner->mcp_servers), with_detail);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(wicket_code_effective);
Datum
wicket_code_effective(PG_FUNCTION_ARGS)
{
	return list_rights(fcinfo, rights_of_code(PG_GETARG_UUID_BYTES(0)), true);
}

PG_FUNCTION_INFO_V1(wicket_visitor_effective);
Datum
wicket_visitor_effective(PG_FUNCTION_ARGS)
{
	bool with_detail = role_is_host();

	return list_rights(fcinfo, rights_of_visitor(), with_detail);
}

bool
visitor_can_use(Bytes capability_id, bool ignore_quota)
{
	Rights rights = rights_of_visitor();
	Verdict verdict = check_capability(&rights, name_key(capability_id));

	return verdict == GRANTED || (ignore_quota && verdict == QUOTA_EXHAUSTED);
}

PG_FUNCTION_INFO_V1(wicket_can_use);
Datum
wicket_can_use(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(visitor_can_use(PG_GETARG_BYTES(0), false));
}

PG_FUNCTION_INFO_V1(wicket_explain_capability);
Datum
wicket_explain_capability(PG_FUNCTION_ARGS)
{
	Rights rights;
	Verdict verdict;

	if (actor_current()->kind == ACTOR_VISITOR)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to explain a capability"),
				errhint("Ask in a transaction that has no visitor bound."));

	rights = rights_of_code(PG_GETARG_UUID_BYTES(0));
	verdict = check_capability(&rights, name_key(PG_GETARG_BYTES(1)));
	return result_row(fcinfo,
					  (Datum[]){BoolGetDatum(verdict == GRANTED),
								CStringGetTextDatum(reasons[verdict])},
					  NULL);
}
