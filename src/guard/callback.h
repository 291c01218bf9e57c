/*
 * callback.h
 *		The functions that an action names: finding and checking them.
 */
#ifndef WICKET_CALLBACK_H
#define WICKET_CALLBACK_H

#include "core/bytes.h"

typedef enum CallbackKind
{
	CALLBACK_DECIDE,
	CALLBACK_MAY_ANSWER,
	CALLBACK_ON_RESOLVED,
	CALLBACK_HANDLER, /* a command's, and so no column of wicket.actions */
	CALLBACK_KIND_COUNT
} CallbackKind;

#define ACTION_CALLBACK_COUNT CALLBACK_HANDLER

static inline bool
callback_may_write(CallbackKind kind)
{
	return kind == CALLBACK_ON_RESOLVED || kind == CALLBACK_HANDLER;
}

/* A hash key, so padded with zeros. The name is empty if there is none. */
typedef struct CallbackName
{
	NameData schema;
	NameData name;
	NameData owner;
	CallbackKind kind;
} CallbackName;

typedef struct Callback
{
	CallbackName name;
	uint64 generation; /* of the catalogs, when it was looked up */
	bool is_running;
	MemoryContext context;
	FmgrInfo function;
	Oid owner;
	const char *search_path;
} Callback;

extern void callback_init(void);

/* The column of wicket.actions that names this kind. */
extern const char *callback_column(CallbackKind kind);

/* From the two columns as they are stored. */
extern void callback_name_parse(CallbackName *result, CallbackKind kind,
								Bytes qualified_name, Bytes owner);

/* The session's entry for the name, which lasts as long as the session. */
extern Callback *callback_entry(const CallbackName *name);

/*
 * Fills the entry in; raises if its function is gone, or has the wrong
 * signature or owner.
 */
extern void callback_look_up(Callback *callback);

#endif
