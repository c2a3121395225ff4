/* Finds the function that the program would have called in place of an agent's stand-in.
 *
 * A lookup takes the loader's lock and clears the program's dlerror, so it is not safe in a signal handler or
 * after a fork. Each use of HL_NEXT therefore leaves an entry in one section, and all entries are looked up
 * together, once, as the agent starts. */
#pragma once

typedef struct {
    const char *name;
    void *_Atomic address;
} HlNextEntry;

/* Does nothing after its first call. */
void hl_next_find_all(void);

/* NULL if the C library lacks it. Another library's constructor may come here before the agent's own. */
#define HL_NEXT(name)                                                                         \
    ({                                                                                        \
        __attribute__((used, section("hl_next_entries"))) static HlNextEntry entry = {#name}; \
        hl_next_find_all();                                                                   \
        (__typeof__(&(name)))entry.address;                                                   \
    })
