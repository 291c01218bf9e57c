/*
 * row_counts.h
 *		Hides query plans and row statistics from clients.
 */
#ifndef WICKET_ROW_COUNTS_H
#define WICKET_ROW_COUNTS_H

extern void row_counts_init(void);

#endif
