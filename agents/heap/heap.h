/* The heap agent tells the recorder of each call of an allocator.
 *
 * Calls reach it in two ways. The dynamic loader binds the malloc family and C++'s operators to malloc.c and
 * new.c. An allocator that is linked into a module has probes at its entry points, which lead to diverted.c.
 * Both record through calls.h. */
#pragma once

#include "export.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/types.h>

#define HL_MALLOC_FAMILY(EACH) \
    EACH(malloc)               \
    EACH(calloc)               \
    EACH(realloc)              \
    EACH(free)                 \
    EACH(memalign)             \
    EACH(aligned_alloc)        \
    EACH(posix_memalign)       \
    EACH(valloc)               \
    EACH(pvalloc)

/* The functions that the program would have called. */
typedef struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    size_t (*malloc_usable_size)(void *);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    int (*munmap)(void *, size_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
    void (*exit)(int);
    void (*_exit)(int);
} HlNextFunctions;

extern HlNextFunctions hl_next;

/* malloc.c: the agent's own functions, under names that no other module can take over. */
#define HL_DECLARE_OWN(name) extern __typeof__(name) hl_own_##name;
HL_MALLOC_FAMILY(HL_DECLARE_OWN)

/* binding.c */
void hl_find_next_functions(void);

/* Like dlsym, but what that allocates is not the program's, and it leaves no error behind. */
void *hl_find_symbol(void *handle, const char *name);

/* Whether `code` is part of the library that malloc is forwarded to, or of the C library. */
bool hl_is_of_allocator(const void *code);
bool hl_is_of_libc(const void *code);

/* Makes libraries that are opened with RTLD_DEEPBIND call the agent too. */
void hl_redirect_libc_symbols(void);

/* new.c: looks up where C++'s operators lead. That takes more stack than a thread may have when it first
 * calls one. */
void hl_find_operators(void);

/* exit.c: looks up what the exit needs, when a signal handler may be what ends the process. */
void hl_prepare_for_exit(void);
