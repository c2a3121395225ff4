/* A harness that starts slowly, and pretends that core SLOW_CORE is twice as slow as the others. Before each
 * reply it goes back to core HOME_CORE. It refuses to run unless it has all the cores that it began with. */
#define _GNU_SOURCE 1
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HOME_CORE
#define HOME_CORE 0
#define SLOW_CORE 0
#endif

static cpu_set_t allowed;

static void go_home(void)
{
    cpu_set_t home;
    CPU_ZERO(&home);
    CPU_SET(HOME_CORE, &home);
    sched_setaffinity(0, sizeof home, &home);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void warm(FILE *replies)
{
    usleep(200000);
    fputs("ready\n", replies);
}

static void run(FILE *replies, long iterations)
{
    long time = iterations * (sched_getcpu() == SLOW_CORE ? 2000 : 1000);
    cpu_set_t now;
    sched_getaffinity(0, sizeof now, &now);
    if (CPU_EQUAL(&now, &allowed))
        fprintf(replies, "took %ld %ld\n", time, time);
    else
        fputs("error it has lost a core\n", replies);
}

int main(void)
{
    const char *requests_path = getenv("HOTLOUPE_REQUESTS");
    const char *replies_path = getenv("HOTLOUPE_REPLIES");
    if (!requests_path || !replies_path)
        return 1;
    FILE *requests = fopen(requests_path, "r");
    FILE *replies = fopen(replies_path, "w");
    sched_getaffinity(0, sizeof allowed, &allowed);
    char request[100];
    while (fgets(request, sizeof request, requests)) {
        if (strncmp(request, "list", 4) == 0)
            fputs("benchmark same\nend\n", replies);
        else if (strncmp(request, "warm", 4) == 0)
            warm(replies);
        else
            run(replies, strtol(request + strlen("run "), NULL, 10));
        go_home();
        (void)fflush(replies);
    }
}
