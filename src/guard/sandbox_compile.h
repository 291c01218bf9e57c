/*
 * sandbox_compile.h
 *		Keeps functions that were compiled under a caller's settings out of the
 *		sandbox.
 */
#ifndef WICKET_SANDBOX_COMPILE_H
#define WICKET_SANDBOX_COMPILE_H

#include "fmgr.h"

extern void sandbox_compile_init(void);

/*
 * Does what fmgr_hook would, for a function that was looked up outside the
 * sandbox.
 */
extern void sandbox_intercept_calls(FmgrInfo *function);

#endif
