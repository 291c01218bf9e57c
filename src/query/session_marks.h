/*
 * session_marks.h
 *		Marks an agent's session when it reads a labelled table, and restricts
 *		a session that has both marks.
 */
#ifndef WICKET_SESSION_MARKS_H
#define WICKET_SESSION_MARKS_H

#include "nodes/parsenodes.h"

extern void session_marks_init(void);

/* Between these, reading a labelled table is noted, and not refused. */
extern void begin_noting_reads(void);
extern void end_noting_reads(void);

/* For a statement that may fail before it starts to run. */
extern void note_reads_of(Query *query);

/* For tables whose rows are shown though no query has read them. */
extern void note_reads_of_tables(const List *tables);

extern bool has_noted_reads(void);

/* Gives the session the marks of what was noted. */
extern void mark_noted_reads(void);

/* Has the bound agent's session both marks, with those that were noted? */
extern bool session_is_tainted(void);

#endif
