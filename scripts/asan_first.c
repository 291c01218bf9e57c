/*
 * Starts AddressSanitizer before any other library's constructor runs. Left to
 * start on the first malloc, it can do so inside p11-kit's newlocale(), which
 * breaks glibc's locale lock, and the server's setlocale() then never returns.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start(void)
{
	__asan_init();
}
