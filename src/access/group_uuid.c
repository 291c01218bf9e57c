/*
 * group_uuid.c
 *		A uuid stands for the group whose id is its canonical, lower-case text.
 *
 * uuid_out() allocates, which would double the cost of a row, and uuid_in()
 * accepts other spellings and raises for the rest.
 */
#include "postgres.h"

#include "access/group_uuid.h"

/* Where the two digits of each byte stand. */
static const uint8 positions[UUID_LEN] = {0,  2,  4,  6,  9,  11, 14, 16,
										  19, 21, 24, 26, 28, 30, 32, 34};

Bytes
group_id_of_uuid(const pg_uuid_t *uuid, char *buffer)
{
	static const char digits[] = "0123456789abcdef";

	memset(buffer, '-', UUID_TEXT_LENGTH);
	for (int i = 0; i < UUID_LEN; i++)
	{
		buffer[positions[i]] = digits[uuid->data[i] >> 4];
		buffer[positions[i] + 1] = digits[uuid->data[i] & 0x0F];
	}
	return (Bytes){buffer, UUID_TEXT_LENGTH};
}

/* Of a lower-case hex digit; anything for another character. */
static int
digit_value(char digit)
{
	return (digit <= '9' ? digit - '0' : digit - 'a' + 10) & 0x0F;
}

bool
uuid_of_group_id(Bytes id, pg_uuid_t *uuid)
{
	char canonical[UUID_TEXT_LENGTH];

	if (id.length != UUID_TEXT_LENGTH)
		return false;
	for (int i = 0; i < UUID_LEN; i++)
		uuid->data[i] = digit_value(id.data[positions[i]]) << 4 |
						digit_value(id.data[positions[i] + 1]);
	return bytes_equal(id, group_id_of_uuid(uuid, canonical));
}
