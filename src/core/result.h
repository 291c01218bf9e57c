/*
 * result.h
 *		Returning a row from a C function.
 */
#ifndef WICKET_RESULT_H
#define WICKET_RESULT_H

#include "fmgr.h"

/* The called function's OUT arguments. With no nulls, none is NULL. */
extern Datum result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
