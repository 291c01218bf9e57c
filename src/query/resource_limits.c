/*
 * resource_limits.c
 *		Bounds the time, memory and temporary files of one statement.
 *
 * PostgreSQL has no limit on a backend's memory, and no hook in its allocator.
 * But it recovers from a failed malloc(), so we lower the process's soft limit.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "query/resource_limits.h"

#define MAX_MEMORY_BYTES ((rlim_t) 256 * 1024 * 1024)
#define MAX_TEMP_FILE_KB (1024 * 1024)

/* So that a sort or a hash spills well before it meets the cap. */
#define MAX_WORK_MEM_KB (32 * 1024)

/* An owner's function may catch a cancel, so it is repeated. */
#define CANCEL_AGAIN_MS 100

static TimeoutId timer = MAX_TIMEOUTS;
static volatile sig_atomic_t has_timed_out;
static volatile sig_atomic_t has_caller_cancelled;

static struct sigaction saved_action;
static bool is_time_capped = false;

static struct rlimit saved_limit;
static bool is_memory_capped = false;

static void
cancel_statement(void)
{
	has_timed_out = true;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

/* A cancel request and statement_timeout both arrive as SIGINT. */
static void
note_callers_cancel(SIGNAL_ARGS)
{
	if (!get_timeout_indicator(LOCK_TIMEOUT, false))
		has_caller_cancelled = true;
	StatementCancelHandler(postgres_signal_arg);
}

static void
cap_time(int timeout_ms)
{
	struct sigaction action = {.sa_handler = note_callers_cancel,
							   .sa_flags = SA_RESTART};

	/* A backend forgets the timeouts that were registered in the postmaster. */
	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, cancel_statement);

	has_timed_out = false;
	has_caller_cancelled = false;
	sigemptyset(&action.sa_mask);
	(void) sigaction(SIGINT, &action, &saved_action);
	is_time_capped = true;
	CHECK_FOR_INTERRUPTS();
	enable_timeout_every(
		timer, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms),
		CANCEL_AGAIN_MS);
}

/* The file stays open, since opening it takes a quarter of a short query. */
static rlim_t
data_size(void)
{
	static int file = -1;
	char line[256] = {0};
	char *field = line;

	if (file < 0 &&
		(file = BasicOpenFile("/proc/self/statm", O_RDONLY | O_CLOEXEC)) >= 0)
		ReserveExternalFD();
	if (file < 0 || pread(file, line, sizeof(line) - 1, 0) <= 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read the size of the server process: %m"));

	/* The sixth field. */
	for (int i = 0; i < 5; i++)
		(void) strtoul(field, &field, 10);
	return (rlim_t) strtoul(field, NULL, 10) * (rlim_t) sysconf(_SC_PAGESIZE);
}

static void
cap_memory(void)
{
	rlim_t cap = data_size() + MAX_MEMORY_BYTES;

	if (getrlimit(RLIMIT_DATA, &saved_limit) != 0 ||
		setrlimit(RLIMIT_DATA, &(struct rlimit){Min(cap, saved_limit.rlim_cur),
												saved_limit.rlim_max}) != 0)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("could not limit the statement's memory: %m"));
	is_memory_capped = true;
}

static void
set_for_statement(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_SUSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, ERROR, false);
}

void
resource_limits_set(int timeout_ms)
{
	/* LLVM exits if it runs out of memory, and a worker has no cap. */
	set_for_statement("jit", "off");
	set_for_statement("max_parallel_workers_per_gather", "0");

	/* Notices would reach the host past the cap on the reply. */
	set_for_statement("client_min_messages", "error");

	if (work_mem > MAX_WORK_MEM_KB)
		set_for_statement("work_mem", psprintf("%d", MAX_WORK_MEM_KB));
	if (temp_file_limit < 0 || temp_file_limit > MAX_TEMP_FILE_KB)
		set_for_statement("temp_file_limit", psprintf("%d", MAX_TEMP_FILE_KB));
	cap_memory();
	cap_time(timeout_ms);
}

bool
resource_limits_restore(void)
{
	if (is_memory_capped)
		(void) setrlimit(RLIMIT_DATA, &saved_limit);
	is_memory_capped = false;

	if (!is_time_capped)
		return false;
	is_time_capped = false;
	disable_timeout(timer, false);
	if (has_timed_out)
		QueryCancelPending = false;
	(void) sigaction(SIGINT, &saved_action, NULL);

	/* Our cancel may have hidden the caller's, so raise that again. */
	if (has_timed_out && has_caller_cancelled)
		StatementCancelHandler(SIGINT);
	return has_timed_out && !has_caller_cancelled;
}
