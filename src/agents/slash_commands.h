/*
 * slash_commands.h
 *		Finding the slash command in a message.
 */
#ifndef WICKET_SLASH_COMMANDS_H
#define WICKET_SLASH_COMMANDS_H

#include "nodes/pg_list.h"

#include "core/bytes.h"

/*
 * The first word after any mentions, less its @bot, if it could be a command
 * for us; else NULL_BYTES. The handle may be empty. The names are C strings.
 */
extern Bytes leading_command(Bytes body, const char *bot_handle,
							 List *agent_names);

#endif
