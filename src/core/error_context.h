/*
 * error_context.h
 *		Keeps the extension's own functions out of an error's context.
 */
#ifndef WICKET_ERROR_CONTEXT_H
#define WICKET_ERROR_CONTEXT_H

extern void error_context_init(void);

/*
 * For the error now on its way, which one of the application's functions
 * raised.
 */
extern void keep_error_context(void);

#endif
