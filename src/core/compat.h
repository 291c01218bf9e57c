/*
 * compat.h
 *		Every difference between the supported PostgreSQL versions.
 */
#ifndef WICKET_COMPAT_H
#define WICKET_COMPAT_H

#include "access/genam.h"
#include "access/transam.h"
#include "utils/guc.h"
#include "utils/guc_tables.h"

#include "core/releases.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#else
#define guc_malloc(elevel, size) malloc(size)
#define GUC_NO_RESET 0
#endif

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif

/* Is an AlterTableCmd ALTER COLUMN SET EXPRESSION? */
#if PG_VERSION_NUM >= 170000
#define sets_expression(command) ((command)->subtype == AT_SetExpression)
#else
#define sets_expression(command) false
#endif

#if PG_VERSION_NUM >= 180000
#define begin_index_scan(table, index, snapshot, nkeys, norderbys) \
	index_beginscan(table, index, snapshot, NULL, nkeys, norderbys)
#else
#define begin_index_scan index_beginscan
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#endif

/* Does the collation sort by bytes? The caller includes utils/pg_locale.h. */
#if PG_VERSION_NUM >= 180000
#define collation_is_c(oid) (pg_newlocale_from_collation(oid)->collate_is_c)
#else
#define collation_is_c(oid) lc_collate_is_c(oid)
#endif

/* From 18, SQL and PL/pgSQL share one cache of compiled functions. */
#define SQL_FUNCTIONS_ARE_CACHED (PG_VERSION_NUM >= 180000)
#if SQL_FUNCTIONS_ARE_CACHED
#define compiled_xmin(function) ((function)->cfunc.fn_xmin)
#else
#define compiled_xmin(function) ((function)->fn_xmin)
#endif

/* A plan's list of the privileges that it needs, and the type of an entry. */
#if PG_VERSION_NUM >= 160000
#define PlanPermission RTEPermissionInfo
#define plan_permissions(plan) ((plan)->permInfos)
#define query_permissions(query) ((query)->rteperminfos)
#else
#define PlanPermission RangeTblEntry
#define plan_permissions(plan) ((plan)->rtable)
#define query_permissions(query) ((query)->rtable)
#endif

/* The parameters of an ExecutorCheckPerms_hook. */
#if PG_VERSION_NUM >= 160000
#define CHECK_PERMISSIONS_PARAMETERS \
	List *range_table, List *permissions, bool raises
#define CHECK_PERMISSIONS_ARGUMENTS range_table, permissions, raises
#else
#define CHECK_PERMISSIONS_PARAMETERS List *permissions, bool raises
#define CHECK_PERMISSIONS_ARGUMENTS permissions, raises
#endif

#if PG_VERSION_NUM >= 180000
#define run_executor(description) \
	ExecutorRun(description, ForwardScanDirection, 0)
#else
#define run_executor(description) \
	ExecutorRun(description, ForwardScanDirection, 0, true)
#endif

/* The nodes of SQL/JSON, which came in 16 and 17. */
#define HAS_SQL_JSON_QUERIES (PG_VERSION_NUM >= 170000)
#if HAS_SQL_JSON_QUERIES
#define is_json_table(function) ((function)->functype == TFT_JSON_TABLE)
#define is_sql_json_query(node) (IsA(node, JsonExpr) || IsA(node, JsonBehavior))
#else
#define is_json_table(function) false
#define is_sql_json_query(node) false
#endif
#if PG_VERSION_NUM >= 160000
#define is_sql_json_expression(node) \
	(IsA(node, JsonValueExpr) || IsA(node, JsonConstructorExpr) || \
	 IsA(node, JsonIsPredicate) || is_sql_json_query(node))
#else
#define is_sql_json_expression(node) false
#endif

/* One counter of a PgStat_TableStatus. */
#if PG_VERSION_NUM >= 160000
#define table_counter(status, name) ((status)->counts.name)
#else
#define table_counter(status, name) ((status)->t_counts.t_##name)
#endif

/* The records of all settings, in an array that the caller must not keep. */
static inline struct config_generic **
all_settings(int *count)
{
#if PG_VERSION_NUM >= 160000
	return get_guc_variables(count);
#else
	*count = GetNumConfigOptions();
	return get_guc_variables();
#endif
}

/* The record of a built-in setting. */
static inline struct config_generic *
find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, false, ERROR);
#else
	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (strcmp(get_guc_variables()[i]->name, name) == 0)
			return get_guc_variables()[i];
	elog(ERROR, "unrecognized configuration parameter \"%s\"", name);
#endif
}

#endif
