/*
 * sandbox_compile.h
 *		Keeps what a caller had compiled out of an action's functions.
 */
#ifndef WICKET_SANDBOX_COMPILE_H
#define WICKET_SANDBOX_COMPILE_H

#include "fmgr.h"

/* Set while an action's function runs, under the pinned settings. */
extern bool in_sandbox;

extern void sandbox_compile_init(void);

/* Treats a function that was looked up outside the sandbox as a helper too. */
extern void sandbox_intercept_calls(FmgrInfo *function);

#endif
