/*
 * shared_memory.h
 *		Shared memory for a library that is not preloaded.
 */
#ifndef WICKET_SHARED_MEMORY_H
#define WICKET_SHARED_MEMORY_H

/*
 * Maps the named segment for the rest of the session. The first caller since
 * the server started gets it zeroed, and passed to initialize. A segment
 * outlives an update of the library, so a new layout needs a new name.
 */
extern void *shared_memory_attach(const char *name, Size size,
								  void (*initialize)(void *address));

#endif
