/*
 * request.h
 *		What the guard is asked, and whether the actor may ask it.
 */
#ifndef WICKET_REQUEST_H
#define WICKET_REQUEST_H

#include "access/tupdesc.h"
#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "core/actor_type.h"
#include "guard/callback.h"

typedef enum Purpose
{
	PURPOSE_DECIDE,	  /* may open an approval, spend a grant and charge */
	PURPOSE_CHECK,	  /* writes nothing */
	PURPOSE_WRITE_ROW /* finds its own grant, and opens no approval */
} Purpose;

typedef struct Request
{
	Purpose purpose;
	const Actor *actor;
	Bytes action;
	Jsonb *payload;
	NullableDatum grant;
	Bytes agent_group_id; /* whose approvers answer a hold */
	bool is_indirect;	  /* the extension asks, and has checked the rights */
	bool is_by_current;	  /* the actor is actor_current() */
	bool needs_person;	  /* it is held even if its function allows it */
	TupleDesc columns;	  /* of a guarded row, named as in its payload */

	/* Set by check_request(). */
	CallbackName decide;
	Bytes unguarded_reason;
	Numeric amount;	 /* 1 if the action has no amount */
	bool only_reads; /* its permission is "read" */
	List *charges;
} Request;

/*
 * Looks the action up, and finds the request's group, amount and budgets.
 * Returns the reason to deny it before its decide function runs, or NULL.
 */
extern const char *check_request(Request *request);

/* Could check_request() succeed for some payload? */
extern bool may_request(const Actor *actor, Bytes name);

/*
 * The amount under a key of a payload; NULL unless it is a plain decimal
 * number that is not negative. With an empty key, 1.
 */
extern Numeric payload_amount(Jsonb *payload, Bytes key);

#endif
