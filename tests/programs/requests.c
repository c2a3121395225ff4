/* Two threads each handle as many requests as the argument says. One request of the second waits 40 ms. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define SLOW_REQUEST 77

static volatile unsigned sink;
static int request_count;

__attribute__((noinline)) static void parse(int request)
{
    for (int i = 0; i < 500 + request % 7; i++)
        sink += (unsigned)i;
}

__attribute__((noinline)) static void reconnect(void)
{
    usleep(40000);
    sink++;
}

__attribute__((noinline)) static void handle(int request, int is_second)
{
    parse(request);
    parse(request + 1);
    if (is_second && request == SLOW_REQUEST)
        reconnect();
    sink++;
}

__attribute__((noinline)) static void *serve(void *is_second)
{
    for (int request = 0; request < request_count; request++)
        handle(request, is_second != NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    request_count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
    serve(NULL);
    pthread_t second;
    pthread_create(&second, NULL, serve, &second);
    pthread_join(second, NULL);
    return 0;
}
