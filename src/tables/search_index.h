/*
 * search_index.h
 *		Lets a protected table's indexes answer conditions that are not
 *		leakproof.
 */
#ifndef WICKET_SEARCH_INDEX_H
#define WICKET_SEARCH_INDEX_H

/*
 * While set, the statement being planned gets the same index paths as a
 * host's. run_sql() sets it once it has checked the statement.
 */
extern bool statement_is_vetted;

extern void search_index_init(void);

#endif
