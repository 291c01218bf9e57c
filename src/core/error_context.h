/*
 * error_context.h
 *		Keeps the extension's own functions out of an error's context.
 */
#ifndef WICKET_ERROR_CONTEXT_H
#define WICKET_ERROR_CONTEXT_H

extern void error_context_init(void);

/*
 * Keeps the full context of the error being thrown, which came from one of the
 * application's functions.
 */
extern void keep_error_context(void);

#endif
