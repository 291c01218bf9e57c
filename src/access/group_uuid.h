/*
 * group_uuid.h
 *		A uuid stands for the group whose id is its canonical, lower-case text.
 */
#ifndef WICKET_GROUP_UUID_H
#define WICKET_GROUP_UUID_H

#include "core/bytes.h"

#define UUID_TEXT_LENGTH 36

/* Writes the id into the buffer, of UUID_TEXT_LENGTH bytes. */
extern Bytes group_id_of_uuid(const pg_uuid_t *uuid, char *buffer);

/* False if no uuid stands for the id. */
extern bool uuid_of_group_id(Bytes id, pg_uuid_t *uuid);

#endif
