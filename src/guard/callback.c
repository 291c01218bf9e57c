/*
 * callback.c
 *		The functions that an action names: finding and checking them.
 *
 * An action stores a function's name, because an OID survives neither a dump
 * nor pg_upgrade. It stores the owner with it, so that whoever may create a
 * function under that name does not thereby take the action over.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "core/objects.h"
#include "core/roles.h"
#include "guard/callback.h"

#define MAX_ARGUMENTS 2

typedef struct Signature
{
	int argument_count;
	Oid arguments[MAX_ARGUMENTS];
	Oid result;
} Signature;

static const char *const columns[CALLBACK_KIND_COUNT] = {
	[CALLBACK_DECIDE] = "decide",
	[CALLBACK_MAY_ANSWER] = "may_answer",
	[CALLBACK_ON_RESOLVED] = "on_resolved",
	[CALLBACK_HANDLER] = "handler",
};

static HTAB *callbacks = NULL;
static uint64 catalog_generation = 1;

static void
catalogs_changed(Datum arg, int cache_id, uint32 hash)
{
	catalog_generation++;
}

void
callback_init(void)
{
	CacheRegisterSyscacheCallback(PROCOID, catalogs_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(NAMESPACEOID, catalogs_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHOID, catalogs_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, catalogs_changed, (Datum) 0);
}

const char *
callback_column(CallbackKind kind)
{
	return columns[kind];
}

static Signature
signature_of(CallbackKind kind)
{
	Oid approval = wicket_type_oid(PUBLIC_SCHEMA, "approvals");

	if (kind == CALLBACK_MAY_ANSWER)
		return (Signature){2, {approval, TEXTOID}, BOOLOID};
	if (kind == CALLBACK_ON_RESOLVED)
		return (Signature){1, {approval}, VOIDOID};
	if (kind == CALLBACK_HANDLER)
		return (Signature){
			2, {wicket_type_oid(PUBLIC_SCHEMA, "actor"), JSONBOID}, JSONBOID};
	return (Signature){2,
					   {wicket_type_oid(PUBLIC_SCHEMA, "actor"), JSONBOID},
					   wicket_type_oid(PUBLIC_SCHEMA, "decision")};
}

void
callback_name_parse(CallbackName *result, CallbackKind kind,
					Bytes qualified_name, Bytes owner)
{
	List *parts;

	memset(result, 0, sizeof(*result));
	result->kind = kind;
	if (qualified_name.data == NULL)
		return;

	if (!SplitIdentifierString(bytes_to_cstring(qualified_name), '.', &parts) ||
		list_length(parts) != 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must have the form schema.function", columns[kind]),
				errhint("Use wicket.define_action()."));
	namestrcpy(&result->schema, linitial(parts));
	namestrcpy(&result->name, lsecond(parts));
	if (owner.data != NULL)
		namestrcpy(&result->owner, bytes_to_cstring(owner));
}

static const char *
display_name(const CallbackName *name)
{
	return quote_qualified_identifier(NameStr(name->schema),
									  NameStr(name->name));
}

/*
 * The fixed part of the function's catalog row; NULL unless its signature and
 * volatility are right.
 */
static Form_pg_proc
find_function(const CallbackName *name)
{
	Signature signature = signature_of(name->kind);
	HeapTuple tuple = SearchSysCacheCopy3(
		PROCNAMEARGSNSP, NameGetDatum(&name->name),
		PointerGetDatum(
			buildoidvector(signature.arguments, signature.argument_count)),
		ObjectIdGetDatum(get_namespace_oid(NameStr(name->schema), true)));
	Form_pg_proc function = tuple ? (Form_pg_proc) GETSTRUCT(tuple) : NULL;

	if (function == NULL || function->prokind != PROKIND_FUNCTION ||
		function->proretset || function->prorettype != signature.result ||
		(function->provolatile == PROVOLATILE_VOLATILE &&
		 !callback_may_write(name->kind)))
		return NULL;
	return function;
}

static Form_pg_proc
require_function(const CallbackName *name)
{
	Signature signature = signature_of(name->kind);
	Form_pg_proc function = find_function(name);

	if (function == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("there is no function %s that can serve as %s",
					   display_name(name), columns[name->kind]),
				errhint("It must take %s and return %s%s.",
						funcname_signature_string("", signature.argument_count,
												  NIL, signature.arguments),
						format_type_be(signature.result),
						callback_may_write(name->kind)
							? ""
							: ", and be STABLE or IMMUTABLE"));
	return function;
}

/*
 * Could a role with fewer rights than the function's owner create objects in
 * the schema?
 */
static bool
is_open_to_others(Oid schema, Oid function_owner)
{
	HeapTuple tuple = SearchSysCacheCopy1(NAMESPACEOID, schema);
	Oid admin = get_role_oid(ADMIN_ROLE, true);
	const Acl *acl;
	Datum datum;
	bool isnull;

	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for namespace %u", schema);
	datum =
		SysCacheGetAttr(NAMESPACEOID, tuple, Anum_pg_namespace_nspacl, &isnull);
	if (isnull)
		return false;

	acl = DatumGetAclP(datum);
	for (int i = 0; i < ACL_NUM(acl); i++)
	{
		const AclItem *item = &ACL_DAT(acl)[i];
		Oid role = item->ai_grantee;

		if ((ACLITEM_GET_PRIVS(*item) & ACL_CREATE) &&
			role != ((Form_pg_namespace) GETSTRUCT(tuple))->nspowner &&
			(role == ACL_ID_PUBLIC ||
			 !(has_privs_of_role(role, function_owner) ||
			   has_privs_of_role(role, admin))))
			return true;
	}
	return false;
}

/*
 * A plan is reused only under the path that it was made for, and naming
 * pg_catalog sets this one apart from a session's default. Every call parses it
 * twice, which is quicker when the names are quoted.
 */
static const char *
search_path_of(const CallbackName *name, Form_pg_proc function)
{
	const char *schema = quote_identifier(NameStr(name->schema));
	const char *quote = schema[0] == '"' ? "" : "\"";

	if (is_open_to_others(function->pronamespace, function->proowner))
		return "\"pg_catalog\",\"pg_temp\"";
	return psprintf("\"pg_catalog\",%s%s%s,\"pg_temp\"", quote, schema, quote);
}

/* The extension's own functions belong to whoever installed or restored it. */
static bool
has_same_owner(const CallbackName *name, Form_pg_proc function)
{
	return function->proowner == get_role_oid(NameStr(name->owner), true) ||
		   strcmp(NameStr(name->schema), PRIVATE_SCHEMA) == 0;
}

static void
check_owner(const CallbackName *name, Form_pg_proc function)
{
	if (!has_same_owner(name, function))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("function %s is no longer owned by \"%s\"",
					   display_name(name), NameStr(name->owner)),
				errhint("If the new owner is right, call wicket.%s() again.",
						name->kind == CALLBACK_HANDLER ? "define_command"
													   : "define_action"));
}

Callback *
callback_entry(const CallbackName *name)
{
	static Callback *last_used = NULL;
	Callback *callback;
	bool found;

	if (last_used != NULL && memcmp(&last_used->name, name, sizeof(*name)) == 0)
		return last_used;
	if (unlikely(callbacks == NULL))
		callbacks = hash_create("pg_wicket callbacks", 16,
								&(HASHCTL){.keysize = sizeof(CallbackName),
										   .entrysize = sizeof(Callback)},
								HASH_ELEM | HASH_BLOBS);

	callback = hash_search(callbacks, name, HASH_ENTER, &found);
	if (!found)
		*callback = (Callback){.name = *name};
	last_used = callback;
	return callback;
}

void
callback_look_up(Callback *callback)
{
	uint64 generation = catalog_generation;
	Form_pg_proc function;
	const char *search_path;

	if (likely(callback->generation == generation))
		return;

	function = require_function(&callback->name);
	check_owner(&callback->name, function);
	search_path = search_path_of(&callback->name, function);

	if (callback->context == NULL)
		callback->context = AllocSetContextCreate(
			TopMemoryContext, "pg_wicket callback", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(callback->context);
	fmgr_info_cxt(function->oid, &callback->function, callback->context);
	callback->search_path = MemoryContextStrdup(callback->context, search_path);
	callback->owner = function->proowner;
	callback->generation = generation;
}

/* The first two arguments are the kind's column, and the name stored in it. */
static CallbackName
name_of_call(FunctionCallInfo fcinfo, Bytes owner)
{
	int kind = name_position(PG_GETARG_BYTES(0), columns, CALLBACK_KIND_COUNT);
	CallbackName name;

	if (kind < 0)
		elog(ERROR, "unknown kind of callback");
	callback_name_parse(&name, (CallbackKind) kind, PG_GETARG_BYTES(1), owner);
	return name;
}

PG_FUNCTION_INFO_V1(wicket_callback_is_usable);
Datum
wicket_callback_is_usable(PG_FUNCTION_ARGS)
{
	CallbackName name = name_of_call(fcinfo, PG_GETARG_BYTES(2));
	Form_pg_proc function = find_function(&name);

	PG_RETURN_BOOL(function != NULL && has_same_owner(&name, function));
}

PG_FUNCTION_INFO_V1(wicket_callback_owner);
Datum
wicket_callback_owner(PG_FUNCTION_ARGS)
{
	CallbackName name = name_of_call(fcinfo, NULL_BYTES);
	Form_pg_proc function = require_function(&name);

	/* It will run as its owner, so naming it must give the operator no more. */
	if (!DatumGetBool(DirectFunctionCall3(
			has_function_privilege_id_id, ObjectIdGetDatum(GetOuterUserId()),
			ObjectIdGetDatum(function->oid), CStringGetTextDatum("EXECUTE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, display_name(&name));

	PG_RETURN_TEXT_P(
		cstring_to_text(GetUserNameFromId(function->proowner, false)));
}
