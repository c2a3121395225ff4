/* Preloaded into a benchmark whose instructions are counted. bench/steps.h says why.
 *
 * It replaces one of the clocks by one that goes a second forward whenever it is read, and marks each reading
 * by a call that Callgrind looks out for. */
#include "bench/steps_protocol.h"
#include "export.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

HL_EXPORT void hotloupe_clock_was_read(void);

static bool steps_cpu_time;

__attribute__((constructor)) static void choose_clock(void)
{
    const char *name = getenv(HL_STEPPED_CLOCK);
    steps_cpu_time = name && strcmp(name, HL_STEPPED_CPU) == 0;
}

__attribute__((noinline)) void hotloupe_clock_was_read(void)
{
    __asm__ volatile("");
}

HL_EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
    static _Atomic time_t readings;
    bool is_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    if (steps_cpu_time ? !is_cpu_time : clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    hotloupe_clock_was_read();
    *time = (struct timespec){++readings, 0};
    return 0;
}
