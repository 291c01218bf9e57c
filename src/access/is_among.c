/*
 * is_among.c
 *		"id = ANY (array)", for a policy whose array comes from a subquery.
 *
 * "id IN (subquery)" in a policy is hashed but cannot use an index, and
 * "id = ANY (ARRAY(subquery))" can use an index but is otherwise searched from
 * its start for every row. This function does both.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "core/ids.h"
#include "core/make_nodes.h"
#include "core/name_map.h"
#include "core/plans.h"

#define ASSUMED_ARRAY_LENGTH 100

/* The array must be the same in every call of one scan. */
PG_FUNCTION_INFO_V1(wicket_is_among);
Datum
wicket_is_among(PG_FUNCTION_ARGS)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (call->fn_extra == NULL)
	{
		ArrayIterator ids =
			array_create_iterator(PG_GETARG_ARRAYTYPE_P(1), 0, NULL);
		NameMapBuilder map = {0};
		NullableDatum id;

		while (array_iterate(ids, &id.value, &id.isnull))
			if (!id.isnull && id_fits(bytes_of_datum(id.value)))
				name_map_add(&map, bytes_of_datum(id.value), NULL_BYTES);
		call->fn_extra = name_map_create(&map, call->fn_mcxt);
	}
	PG_RETURN_BOOL(
		name_map_find(call->fn_extra, name_key(PG_GETARG_BYTES(0))) != NULL);
}

static List *
index_condition(SupportRequestIndexCondition *request)
{
	const List *arguments = castNode(FuncExpr, request->node)->args;

	if (request->indexarg != 0 || request->indexcol != 0 ||
		!request->index->amsearcharray ||
		!op_in_opfamily(TextEqualOperator, request->opfamily) ||
		!is_pseudo_constant_for_index(request->root, lsecond(arguments),
									  request->index))
		return NIL;
	return list_make1(make_any_test(TextEqualOperator, request->indexcollation,
									linitial(arguments), lsecond(arguments)));
}

PG_FUNCTION_INFO_V1(wicket_is_among_support);
Datum
wicket_is_among_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestIndexCondition))
		PG_RETURN_POINTER(
			index_condition((SupportRequestIndexCondition *) request));
	if (IsA(request, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *estimate =
			(SupportRequestSelectivity *) request;

		estimate->selectivity = selectivity_of_values(
			estimate, linitial(estimate->args), ASSUMED_ARRAY_LENGTH);
		PG_RETURN_POINTER(request);
	}
	PG_RETURN_POINTER(NULL);
}
