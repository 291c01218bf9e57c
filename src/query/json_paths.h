/*
 * json_paths.h
 *		Refuses a JSON path that would compare too many pairs of items.
 */
#ifndef WICKET_JSON_PATHS_H
#define WICKET_JSON_PATHS_H

#include "nodes/nodes.h"

/* Changes the node in place. False if it is not one that runs a path. */
extern bool measure_json_path(Node *node);

extern void forget_json_paths(void);

#endif
