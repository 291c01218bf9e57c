/*
 * fuzz.c
 *		libFuzzer's entry point, and the little of the server that parsers use.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "fuzz.h"

/* Every chunk has its own malloc, so that AddressSanitizer sees its ends. */
typedef struct Chunk
{
	dlist_node node;
	char data[FLEXIBLE_ARRAY_MEMBER];
} Chunk;

static dlist_head chunks = DLIST_STATIC_INIT(chunks);

MemoryContext CurrentMemoryContext;
volatile sig_atomic_t InterruptPending;

static Chunk *
unlink_chunk(void *pointer)
{
	Chunk *chunk = (Chunk *) ((char *) pointer - offsetof(Chunk, data));

	dlist_delete(&chunk->node);
	return chunk;
}

void *
repalloc(void *pointer, Size size)
{
	Chunk *chunk =
		realloc(pointer ? unlink_chunk(pointer) : NULL, sizeof(Chunk) + size);

	dlist_push_head(&chunks, &chunk->node);
	return chunk->data;
}

void *
palloc(Size size)
{
	return repalloc(NULL, size);
}

void *
palloc0(Size size)
{
	return memset(palloc(size), 0, size);
}

void *
MemoryContextAlloc(MemoryContext context, Size size)
{
	return palloc(size);
}

void
pfree(void *pointer)
{
	free(unlink_chunk(pointer));
}

int
GetDatabaseEncoding(void)
{
	return PG_UTF8;
}

/*
 * No input within the limits may raise, so the rest of ereport is not linked.
 */
bool
errstart_cold(int elevel, const char *domain)
{
	abort();
}

void
fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
	abort();
}

bool
is_base64_of(Bytes text, int variant, const uint8 *bytes, size_t length)
{
	size_t size = sodium_base64_encoded_len(length, variant);

	return bytes_equal(text, bytes_of_cstring(sodium_bin2base64(
								 palloc(size), size, bytes, length, variant)));
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	REQUIRE(sodium_init() >= 0);
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	/* A text value holds no NUL. */
	if (memchr(data, '\0', size) == NULL)
		fuzz_one((Bytes){(const char *) data, (int) size});
	while (!dlist_is_empty(&chunks))
		pfree(dlist_head_element(Chunk, node, &chunks)->data);
	return 0;
}
