/* Programs that are slow for one known reason each. The first argument chooses. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define MOST_THREADS 8

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile unsigned long sink;
static int jobs;
static int is_closed;
static int pipe_ends[2];

static double cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void compute(double milliseconds)
{
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (int i = 0; i < 100000; i++)
            sink = sink * 31 + (unsigned)i;
}

static void run_threads(int count, void *(*body)(void *), void (*meanwhile)(void))
{
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "helper-%d", i);
        pthread_create(&threads[i], NULL, body, NULL);
        pthread_setname_np(threads[i], name);
    }
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

APART void *flush(void *unused)
{
    for (int i = 0; i < 8; i++) {
        pthread_mutex_lock(&table_lock);
        usleep(60000); /* with the lock */
        pthread_mutex_unlock(&table_lock);
        usleep(20000); /* without it */
    }
    return unused;
}

APART void lookup(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&table_lock); /* waits for flush */
        pthread_mutex_unlock(&table_lock);
        usleep(1000);
    }
}

/* These sleep too, but only after they have unlocked. */
APART void *update(void *unused)
{
    for (int i = 0; i < 10; i++) {
        pthread_mutex_lock(&table_lock); /* contended */
        compute(15);
        pthread_mutex_unlock(&table_lock);
        usleep(15000);
    }
    return unused;
}

APART void fetch_from_disk(void)
{
    usleep(50000);
    sink++;
}

APART void *run(void *unused)
{
    pthread_mutex_lock(&table_lock);
    while (jobs > 0 || !is_closed) {
        if (jobs == 0) {
            pthread_cond_wait(&changed, &table_lock);
            continue;
        }
        jobs--;
        pthread_mutex_unlock(&table_lock);
        fetch_from_disk();
        pthread_mutex_lock(&table_lock);
    }
    pthread_mutex_unlock(&table_lock);
    return unused;
}

static void close_queue(void)
{
    pthread_mutex_lock(&table_lock);
    is_closed = 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&table_lock);
}

APART void dispatch(void)
{
    int events = epoll_create1(0);
    for (int i = 0; i < 4; i++) {
        epoll_wait(events, &(struct epoll_event){0}, 1, 150);
        pthread_mutex_lock(&table_lock);
        jobs++;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&table_lock);
    }
    close_queue();
}

APART void await_reply(void)
{
    pthread_mutex_lock(&table_lock);
    while (!is_closed)
        pthread_cond_wait(&changed, &table_lock);
    pthread_mutex_unlock(&table_lock);
    sink++;
}

APART void *request_worker(void *unused)
{
    await_reply();
    sink++;
    return unused;
}

static void reply_late(void)
{
    usleep(300000);
    close_queue();
}

APART void dribble(void)
{
    int null = open("/dev/null", O_WRONLY);
    for (double end = cpu_milliseconds() + 400; cpu_milliseconds() < end;)
        for (int i = 0; i < 1000; i++)
            sink += (unsigned long)write(null, "12345678", 8);
}

APART void *crunch(void *unused)
{
    compute(80);
    return unused;
}

APART void *crunch_after_loading(void *unused)
{
    await_reply();
    compute(150);
    return unused;
}

APART void load(void)
{
    compute(400);
    close_queue();
}

APART void *receive(void *unused)
{
    char byte;
    pthread_mutex_lock(&table_lock);
    sink += (unsigned long)read(pipe_ends[0], &byte, 1);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

APART void *send_late(void *unused)
{
    usleep(300000);
    sink += (unsigned long)write(pipe_ends[1], "", 1);
    return unused;
}

static void look_up_meanwhile(void)
{
    usleep(30000);
    run_threads(1, send_late, lookup);
}

int main(int count, char **arguments)
{
    const char *which = count > 1 ? arguments[1] : "";
    if (strcmp(which, "held") == 0)
        run_threads(1, flush, lookup);
    else if (strcmp(which, "held-for-input") == 0 && pipe(pipe_ends) == 0)
        run_threads(1, receive, look_up_meanwhile);
    else if (strcmp(which, "contended") == 0)
        run_threads(4, update, NULL);
    else if (strcmp(which, "pool") == 0)
        run_threads(6, run, dispatch);
    else if (strcmp(which, "replies") == 0)
        run_threads(3, request_worker, reply_late);
    else if (strcmp(which, "dribble") == 0)
        dribble();
    else if (strcmp(which, "crowd") == 0)
        run_threads(MOST_THREADS, crunch, NULL);
    else if (strcmp(which, "serial") == 0)
        run_threads(2, crunch_after_loading, load);
    else if (strcmp(which, "brief") == 0)
        compute(10);
    else
        return 2;
    return 0;
}
