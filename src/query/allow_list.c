/*
 * allow_list.c
 *		The functions, types and relations that a model's SQL may use.
 *
 * Whatever is not listed is refused. expected/query/admitted.out shows all that
 * these rules admit. A minor release adds nothing to the catalog, and
 * releases.h refuses a new major one until someone has read its file.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "core/bytes.h"
#include "core/ids.h"
#include "core/roles.h"
#include "query/allow_list.h"

/*
 * None has an effect, reads a catalog or a clock, or runs text as SQL. Nor does
 * one take quadratic time over a single value, as normalize() can.
 */
static const char built_in_functions[] =
	/* aggregates and windows */
	" any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp cume_dist"
	" dense_rank every first_value lag last_value lead max min mode nth_value ntile percent_rank percentile_cont"
	" percentile_disc range_agg range_intersect_agg rank regr_avgx regr_avgy regr_count regr_intercept regr_r2"
	" regr_slope regr_sxx regr_sxy regr_syy row_number stddev stddev_pop stddev_samp string_agg sum var_pop var_samp"
	" variance"
	/* numbers */
	" abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos cosd cosh cot cotd"
	" degrees div erf erfc exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power radians random"
	" random_normal round scale sign sin sind sinh sqrt tan tand tanh trim_scale trunc width_bucket"
	/* strings */
	" ascii bit_count bit_length btrim casefold char_length character_length chr concat concat_ws convert_from"
	" convert_to decode encode format get_bit get_byte initcap left length like_escape lower lpad ltrim"
	" md5 octet_length overlay pg_size_pretty position quote_ident quote_literal quote_nullable regexp_count"
	" regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table"
	" regexp_substr repeat replace reverse right rpad rtrim sha224 sha256 sha384 sha512 similar_to_escape split_part"
	" starts_with string_to_array string_to_table strpos substr substring to_bin to_char to_hex to_number to_oct"
	" translate unistr upper"
	/* dates and times */
	" age date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days justify_hours"
	" justify_interval make_date make_interval make_time make_timestamp make_timestamptz now overlaps"
	" statement_timestamp timezone to_date to_timestamp transaction_timestamp"
	/* arrays, ranges and sets */
	" array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position"
	" array_positions array_prepend array_remove array_replace array_reverse array_sort array_to_string array_upper"
	" cardinality datemultirange daterange generate_series generate_subscripts int4multirange int4range int8multirange"
	" int8range isempty lower_inc lower_inf multirange nummultirange numrange range_merge trim_array tsmultirange"
	" tsrange tstzmultirange tstzrange unnest upper_inc upper_inf"
	/* enums and shapes */
	" area box center circle enum_first enum_last enum_range point polygon radius"
	/* JSON */
	" array_to_json json_agg json_agg_strict json_array_elements json_array_elements_text json_array_length"
	" json_build_array json_build_object json_each json_each_text json_extract_path json_extract_path_text json_object"
	" json_object_agg json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict json_object_keys"
	" json_populate_record json_populate_recordset json_strip_nulls json_to_record json_to_recordset json_typeof"
	" jsonb_agg jsonb_agg_strict jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array"
	" jsonb_build_object jsonb_each jsonb_each_text jsonb_exists jsonb_extract_path jsonb_extract_path_text"
	" jsonb_insert jsonb_object jsonb_object_agg jsonb_object_agg_strict jsonb_object_agg_unique"
	" jsonb_object_agg_unique_strict jsonb_object_keys jsonb_path_exists jsonb_path_match jsonb_path_query"
	" jsonb_path_query_array jsonb_path_query_first jsonb_populate_record jsonb_populate_recordset jsonb_pretty"
	" jsonb_set jsonb_set_lax jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_typeof row_to_json to_json"
	" to_jsonb jsonb_exists_all jsonb_exists_any"
	/* text search */
	" array_to_tsvector json_to_tsvector jsonb_to_tsvector numnode phraseto_tsquery plainto_tsquery querytree"
	" setweight strip to_tsquery to_tsvector ts_delete ts_filter ts_headline ts_rank ts_rank_cd tsquery_phrase"
	" tsvector_to_array websearch_to_tsquery"
	/* casts that are often written as calls, and the rest */
	" bool broadcast date family float4 float8 gen_random_uuid host int2 int4 int8 masklen network num_nonnulls"
	" num_nulls numeric text timestamptz ";

/*
 * The functions of these extensions have no side effects, unless they are
 * volatile.
 */
static const char known_extensions[] =
	" citext cube earthdistance fuzzystrmatch hstore ltree pg_trgm unaccent vector ";

/* These read a setting, or fill a record of any type from text. */
static const char refused_in_extensions[] = " populate_record show_limit ";

static const char own_functions[] = " can can_read_uri current_actor ";

/* Of the types that name catalog objects, only regconfig is here. */
static const Oid built_in_types[] = {
	BITOID,		  BOOLOID,	   BOXOID,		BPCHAROID,	  BYTEAOID,
	CHAROID,	  CIDROID,	   CIRCLEOID,	DATEOID,	  FLOAT4OID,
	FLOAT8OID,	  INETOID,	   INT2OID,		INT4OID,	  INT8OID,
	INTERVALOID,  JSONBOID,	   JSONOID,		JSONPATHOID,  LINEOID,
	LSEGOID,	  MACADDR8OID, MACADDROID,	MONEYOID,	  NAMEOID,
	NUMERICOID,	  PATHOID,	   POINTOID,	POLYGONOID,	  RECORDOID,
	REGCONFIGOID, TEXTOID,	   TIMEOID,		TIMESTAMPOID, TIMESTAMPTZOID,
	TIMETZOID,	  TSQUERYOID,  TSVECTOROID, UNKNOWNOID,	  UUIDOID,
	VARBITOID,	  VARCHAROID};

static bool
columns_are_allowed(Oid composite)
{
	TupleDesc tupdesc = lookup_rowtype_tupdesc_copy(composite, -1);

	for (int i = 0; i < tupdesc->natts; i++)
		if (!TupleDescAttr(tupdesc, i)->attisdropped &&
			!type_is_allowed(TupleDescAttr(tupdesc, i)->atttypid))
			return false;
	return true;
}

bool
type_is_allowed(Oid type)
{
	check_stack_depth();
	for (size_t i = 0; i < lengthof(built_in_types); i++)
		if (type == built_in_types[i])
			return true;
	if (OidIsValid(get_element_type(type)))
		return type_is_allowed(get_element_type(type));

	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return type_is_allowed(getBaseType(type));
		case TYPTYPE_RANGE:
			return type_is_allowed(get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return type_is_allowed(get_multirange_range(type));
		case TYPTYPE_COMPOSITE:
			return type >= FirstNormalObjectId && columns_are_allowed(type);
		case TYPTYPE_ENUM:
			return true;
		case TYPTYPE_BASE:
			/* Only a superuser can have made it. */
			return type >= FirstNormalObjectId;
		default:
			return false;
	}
}

static bool
signature_is_allowed(const FormData_pg_proc *form)
{
	for (int i = 0; i <= form->pronargs; i++)
	{
		Oid type =
			i < form->pronargs ? form->proargtypes.values[i] : form->prorettype;

		if (!IsPolymorphicType(type) && type != ANYOID &&
			!type_is_allowed(type))
			return false;
	}
	return true;
}

/* PUBLIC has EXECUTE by default, so only a grant to wicket_client counts. */
static bool
is_granted_to_client(HeapTuple function)
{
	Oid client = get_role_oid(CLIENT_ROLE, false);
	bool isnull;
	Datum privileges =
		SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proacl, &isnull);
	Acl *acl = isnull ? NULL : DatumGetAclP(privileges);

	for (int i = 0; acl != NULL && i < ACL_NUM(acl); i++)
		if (ACL_DAT(acl)[i].ai_grantee == client &&
			(ACLITEM_GET_PRIVS(ACL_DAT(acl)[i]) & ACL_EXECUTE) != 0)
			return true;
	return false;
}

static bool
user_function_is_allowed(HeapTuple function)
{
	const FormData_pg_proc *form = (Form_pg_proc) GETSTRUCT(function);
	Oid extension = getExtensionOfObject(ProcedureRelationId, form->oid);
	const char *extension_name =
		OidIsValid(extension) ? get_extension_name(extension) : "none";

	if (strcmp(extension_name, "pg_wicket") == 0)
		return is_listed(own_functions, NameStr(form->proname));
	return is_granted_to_client(function) ||
		   (is_listed(known_extensions, extension_name) &&
			form->provolatile != PROVOLATILE_VOLATILE &&
			!is_listed(refused_in_extensions, NameStr(form->proname)) &&
			signature_is_allowed(form));
}

bool
function_is_allowed(Oid function, bool is_called_by_name)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	const FormData_pg_proc *form;
	bool is_allowed;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_proc) GETSTRUCT(tuple);
	if (function >= FirstGenbkiObjectId)
		is_allowed = user_function_is_allowed(tuple);
	else
		is_allowed =
			(is_called_by_name
				 ? is_listed(built_in_functions, NameStr(form->proname))
				 : form->provolatile != PROVOLATILE_VOLATILE) &&
			signature_is_allowed(form);
	ReleaseSysCache(tuple);
	return is_allowed;
}

/* An extension's tables and views are its catalogs and statistics. */
bool
relation_is_allowed(Oid relation)
{
	char kind = get_rel_relkind(relation);

	return relation >= FirstNormalObjectId &&
		   (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE ||
			kind == RELKIND_VIEW || kind == RELKIND_MATVIEW ||
			kind == RELKIND_FOREIGN_TABLE) &&
		   get_rel_persistence(relation) != RELPERSISTENCE_TEMP &&
		   !OidIsValid(getExtensionOfObject(RelationRelationId, relation));
}

/* Arguments: "function", "operator", "type" or "relation", and the object. */
PG_FUNCTION_INFO_V1(wicket_run_sql_admits);
Datum
wicket_run_sql_admits(PG_FUNCTION_ARGS)
{
	Bytes kind = PG_GETARG_BYTES(0);
	Oid object = PG_GETARG_OID(1);

	if (bytes_are(kind, "type"))
		PG_RETURN_BOOL(type_is_allowed(object));
	if (bytes_are(kind, "relation"))
		PG_RETURN_BOOL(relation_is_allowed(object));
	PG_RETURN_BOOL(function_is_allowed(object, !bytes_are(kind, "operator")));
}
