/* Preloaded into the command, it fails the allocation numbered FAIL_ALLOCATION. With 0 it fails
 * none, and prints how many there were. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *pointer, size_t size) __asm__("__libc_realloc");

static atomic_long made;
static long doomed = -1; /* until the libraries have started */

__attribute__((constructor)) static void start(void) {
    const char *number = getenv("FAIL_ALLOCATION");
    doomed = number ? strtol(number, NULL, 10) : 0;
}

__attribute__((destructor)) static void finish(void) {
    if (doomed == 0) fprintf(stderr, "allocations: %ld\n", atomic_load(&made));
}

static bool fails(void) {
    if (doomed < 0 || atomic_fetch_add(&made, 1) + 1 != doomed) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : real_realloc(ptr, size);
}
