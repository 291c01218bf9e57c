/*
 * clock.h
 *		Expiry checks, against the current clock time.
 *
 * The statement's start time will not do: it does not advance within a DO
 * block.
 */
#ifndef WICKET_CLOCK_H
#define WICKET_CLOCK_H

#include <time.h>

#include "utils/timestamp.h"

#define FOREVER DT_NOEND
#define NEVER DT_NOBEGIN

#define UNIX_SECONDS_AT_POSTGRES_EPOCH \
	((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

/* time() truncates, and may trail the precise clock by a tick. */
#define COARSE_CLOCK_MARGIN_SECONDS 2

/* Runs for every row of a scan, so it reads the precise clock only if close. */
static inline bool
is_in_future(TimestampTz deadline)
{
	int64 soon;

	if (deadline == FOREVER)
		return true;
	if (deadline == NEVER)
		return false;

	soon = (int64) time(NULL) - UNIX_SECONDS_AT_POSTGRES_EPOCH +
		   COARSE_CLOCK_MARGIN_SECONDS;
	return deadline > soon * USECS_PER_SEC || deadline > GetCurrentTimestamp();
}

#endif
