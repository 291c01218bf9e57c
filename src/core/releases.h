/*
 * releases.h
 *		The releases of PostgreSQL that pg_wicket builds for and runs on.
 *
 * Earlier minor releases can reuse a plan that was made under another role's
 * row-level security policies (CVE-2024-10976). The releases that first fixed
 * that changed the size of ResultRelInfo, which the next ones put back.
 *
 * A later major release may compile and still be wrong, so it is added here
 * only once the tests pass on it, and someone has reviewed the functions and
 * types that run_sql() allows there.
 */
#ifndef WICKET_RELEASES_H
#define WICKET_RELEASES_H

#define RELEASE_IS_SUPPORTED(version) \
	(((version) >= 150010 && (version) < 160000) || \
	 ((version) >= 160006 && (version) < 170000) || \
	 ((version) >= 170002 && (version) < 190000))

#if !RELEASE_IS_SUPPORTED(PG_VERSION_NUM)
#error "pg_wicket needs PostgreSQL 15 to 18, at least 15.10, 16.6 or 17.2"
#endif

#endif
