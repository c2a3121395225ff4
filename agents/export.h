/* How an agent stands in for a function of the C library. */
#pragma once

#include <dlfcn.h>

/* An agent shows the program only what is marked so. */
#define HL_EXPORT __attribute__((visibility("default")))

/* The function that the program would have called. Each use looks it up once, which is not safe in a signal
 * handler or after a fork, so a use that may run there is run at start-up too. */
#define HL_NEXT(name)                        \
    ({                                       \
        static void *_Atomic found;          \
        if (!found)                          \
            found = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&(name)))found;          \
    })
