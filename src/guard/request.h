/*
 * request.h
 *		What the guard is asked.
 */
#ifndef WICKET_REQUEST_H
#define WICKET_REQUEST_H

#include "utils/jsonb.h"

#include "core/identity.h"

typedef enum Purpose
{
	PURPOSE_DECIDE,	  /* may open an approval, or spend the grant given */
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
	Bytes agent_group_id; /* whose admins answer a hold */
	bool is_indirect; /* the extension asks, for an actor it has not bound */
} Request;

#endif
