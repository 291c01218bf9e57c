/*
 * predicate.h
 *		The functions that policies call, and the arrays that stand for them.
 */
#ifndef WICKET_PREDICATE_H
#define WICKET_PREDICATE_H

#include "fmgr.h"

/* What a predicate asks when it is given only a group. */
#define IMPLIED_PERMISSION "read"

extern PGDLLEXPORT Datum wicket_can(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_can_uuid(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_can_int4(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_can_int8(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_holds(PG_FUNCTION_ARGS);

#endif
