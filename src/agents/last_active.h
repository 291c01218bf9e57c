/*
 * last_active.h
 *		Keeps sessions.last_active within a minute of the truth.
 */
#ifndef WICKET_LAST_ACTIVE_H
#define WICKET_LAST_ACTIVE_H

#include "core/scan.h"

/* Is the scan's row one that the transaction's own queries cannot see? */
extern bool is_ahead_of_snapshot(RowScan *scan);

/* Takes a scan that is on a row of wicket.sessions. Never waits for a row. */
extern void touch_session(RowScan *scan);

#endif
