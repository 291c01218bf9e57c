/*
 * actor_type.c
 *		Who an actor is, and its forms as a string and as a wicket.actor.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "core/actor_type.h"
#include "core/objects.h"

/* In the order of wicket.actor's attributes, after its kind. */
static const size_t field_offsets[] = {
	offsetof(Actor, user_id),	 offsetof(Actor, agent_group_id),
	offsetof(Actor, session_id), offsetof(Actor, owner_id),
	offsetof(Actor, code_id),	 offsetof(Actor, token_hash),
	offsetof(Actor, limits),
};

#define FIELD_COUNT ((int) lengthof(field_offsets))
#define IDENTITY_FIELD_COUNT (FIELD_COUNT - 2)
#define CODE_ID_FIELD (IDENTITY_FIELD_COUNT - 1)
#define FIELD(actor, i) (*(Bytes *) ((char *) (actor) + field_offsets[i]))

static const char *const kind_names[ACTOR_KIND_COUNT] = {
	[ACTOR_NONE] = "none",		 [ACTOR_OPERATOR] = "operator",
	[ACTOR_USER] = "user",		 [ACTOR_AGENT] = "agent",
	[ACTOR_VISITOR] = "visitor", [ACTOR_HOST] = "host",
};

const char *
actor_kind_name(ActorKind kind)
{
	return kind_names[kind];
}

ActorKind
actor_kind_named(Bytes name)
{
	int kind = name_position(name, kind_names, ACTOR_KIND_COUNT);

	return kind >= 0 ? (ActorKind) kind : ACTOR_NONE;
}

bool
actor_equal(const Actor *a, const Actor *b)
{
	for (int i = 0; i < IDENTITY_FIELD_COUNT; i++)
		if (!bytes_equal(FIELD(a, i), FIELD(b, i)))
			return false;
	return a->kind == b->kind;
}

/* One digit for the kind, then each field in hex and a full stop. */
char *
actor_pack(const Actor *actor)
{
	Size size = 2;
	char *packed;
	char *end;

	for (int i = 0; i < FIELD_COUNT; i++)
		size += (Size) FIELD(actor, i).length * 2 + 1;

	end = packed = palloc(size);
	*end++ = (char) ('0' + actor->kind);
	for (int i = 0; i < FIELD_COUNT; i++)
	{
		if (FIELD(actor, i).length > 0)
			end +=
				hex_encode(FIELD(actor, i).data, FIELD(actor, i).length, end);
		*end++ = '.';
	}
	*end = '\0';
	return packed;
}

Size
actor_unpacked_size(const char *packed)
{
	return sizeof(Actor) + strlen(packed) / 2 + FIELD_COUNT * sizeof(int32);
}

/* Trusts its input, which only actor_pack() makes. */
Actor *
actor_unpack(const char *packed, void *memory)
{
	Actor *actor = memory;
	char *storage = (char *) (actor + 1);

	actor->kind = (ActorKind) (*packed++ - '0');
	for (int i = 0; i < FIELD_COUNT; i++)
	{
		size_t digits = strcspn(packed, ".");
		int length = (int) hex_decode(packed, digits, storage);

		FIELD(actor, i) = length > 0 ? (Bytes){storage, length} : NULL_BYTES;
		storage += INTALIGN(length); /* the limits are read in place */
		packed += digits + 1;
	}
	return actor;
}

Datum
actor_to_datum(const Actor *actor)
{
	TupleDesc tupdesc =
		lookup_rowtype_tupdesc(wicket_type_oid(PUBLIC_SCHEMA, "actor"), -1);
	Datum values[1 + IDENTITY_FIELD_COUNT] = {0};
	bool nulls[1 + IDENTITY_FIELD_COUNT] = {0};
	HeapTuple tuple;

	if (tupdesc->natts != lengthof(values))
		elog(ERROR, "type wicket.actor has been altered");

	values[0] = CStringGetTextDatum(actor_kind_name(actor->kind));
	for (int i = 0; i < IDENTITY_FIELD_COUNT; i++)
	{
		Bytes field = FIELD(actor, i);

		nulls[i + 1] = field.data == NULL;
		if (field.data != NULL)
			values[i + 1] = i == CODE_ID_FIELD ? PointerGetDatum(field.data)
											   : bytes_to_datum(field);
	}
	tuple = heap_form_tuple(tupdesc, values, nulls);
	ReleaseTupleDesc(tupdesc);
	return HeapTupleGetDatum(tuple);
}

/* The fields point into the datum, or into a detoasted copy of it. */
void
actor_from_datum(Datum datum, Actor *actor)
{
	HeapTupleHeader tuple = DatumGetHeapTupleHeader(datum);
	bool isnull;
	Datum value = GetAttributeByNum(tuple, 1, &isnull);

	*actor =
		(Actor){isnull ? ACTOR_NONE : actor_kind_named(bytes_of_datum(value))};
	for (int i = 0; i < IDENTITY_FIELD_COUNT; i++)
	{
		value = GetAttributeByNum(tuple, (AttrNumber) (i + 2), &isnull);
		if (!isnull)
			FIELD(actor, i) = i == CODE_ID_FIELD ? bytes_of_uuid(value)
												 : bytes_of_datum(value);
	}
}
