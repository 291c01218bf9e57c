/*
 * shared_memory.c
 *		Shared memory for a library that is not preloaded.
 *
 * The main shared memory holds only a handle. The first session that asks makes
 * a dynamic segment and pins it until the server stops.
 */
#include "postgres.h"

#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "core/shared_memory.h"

void *
shared_memory_attach(const char *name, Size size,
					 void (*initialize)(void *address))
{
	dsm_handle *handle;
	dsm_segment *segment;
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct(name, sizeof(*handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;
	if (*handle == DSM_HANDLE_INVALID)
	{
		segment = dsm_create(size, 0);
		initialize(memset(dsm_segment_address(segment), 0, size));
		dsm_pin_segment(segment);
		*handle = dsm_segment_handle(segment);
	}
	else if ((segment = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not attach to shared memory \"%s\"", name);
	LWLockRelease(AddinShmemInitLock);

	dsm_pin_mapping(segment);
	return dsm_segment_address(segment);
}
