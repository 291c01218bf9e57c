/*
 * allow_list.h
 *		The functions, types and relations that a model's SQL may use.
 */
#ifndef WICKET_ALLOW_LIST_H
#define WICKET_ALLOW_LIST_H

extern bool type_is_allowed(Oid type);

/* A function that is not called by name implements an operator or a cast. */
extern bool function_is_allowed(Oid function, bool is_called_by_name);

extern bool relation_is_allowed(Oid relation);

#endif
