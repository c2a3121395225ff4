/* Work whose amount is set by -DPERCENT, and every way in which a program may come by it.
 *
 * -DWORK compiles the work, and -DMAIN a program that calls it. That program gets it from its own file or
 * from a library that it is linked with, unless its arguments name another way. */
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef PERCENT
#define PERCENT 100
#endif

void work(unsigned long size);

#ifdef WORK
__attribute__((noinline)) void work(unsigned long size)
{
    for (unsigned long i = 0, state = 1; i < size * PERCENT; i++) {
        state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
        __asm__ volatile("" : "+r"(state));
    }
}
#endif

#ifdef MAIN
#pragma weak work

int main(int argc, char **argv)
{
    const char *way = argc > 2 ? argv[2] : "";
    char *again[] = {argv[0], argv[1], NULL};
    char beside[4096];
    void (*run)(unsigned long) = work;
    if (strcmp(way, "again") == 0)
        execv(argv[0], again);
    if (strcmp(way, "exec") == 0)
        execv(argv[3], again);
    if (strcmp(way, "dlopen") == 0)
        *(void **)&run = dlsym(dlopen(argv[3], RTLD_NOW), "work");
    if (strcmp(way, "beside") == 0) {
        (void)snprintf(beside, sizeof beside, "%s/%s", dirname(argv[0]), argv[3]);
        *(void **)&run = dlsym(dlopen(beside, RTLD_NOW), "work");
    }
    if (!run || argc < 2)
        return 1;
    run(strtoul(argv[1], NULL, 10));
    return 0;
}
#endif
