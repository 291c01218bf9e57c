/*
 * corpus.h
 *		Who may read and write which of an owner's documents.
 */
#ifndef WICKET_CORPUS_H
#define WICKET_CORPUS_H

#include "fmgr.h"

extern void corpus_init(void);
extern void corpus_index_init(void);

/* The policy predicates. Each takes the owner first. */
extern PGDLLEXPORT Datum wicket_can_read_uri(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum wicket_can_write_corpus(PG_FUNCTION_ARGS);

#endif
