/* Uses the heap in the way that its first argument names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define THREADS 16
#define RELAY_THREADS 4
#define SLOTS 512

static void *volatile kept;
static void *_Atomic slots[SLOTS];

static unsigned next_random(unsigned *seed)
{
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16;
}

static APART void mix(unsigned seed)
{
    for (int i = 0; i < 20000; i++) {
        unsigned slot = next_random(&seed) % SLOTS;
        size_t size = (size_t)(next_random(&seed) % 200 + 1) * 16;
        unsigned how = next_random(&seed) % 8;
        if (how < 2) {
            slots[slot] = how ? realloc(slots[slot], size) : reallocarray(slots[slot], size / 16, 16);
            continue;
        }
        free(slots[slot]);
        void *block = NULL;
        if (how == 2 && posix_memalign(&block, 64, size) != 0)
            abort();
        slots[slot] = how == 2   ? block
                      : how == 3 ? calloc(size, 2)
                      : how == 4 ? memalign(32, size)
                      : how == 5 ? aligned_alloc(16, size)
                      : how == 6 ? valloc(size)
                                 : malloc(size);
    }
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
}

static void *trade(void *number)
{
    unsigned seed = (unsigned)(size_t)number;
    for (int i = 0; i < 20000; i++) {
        void *block = malloc(2000); /* traded */
        block = atomic_exchange(&slots[next_random(&seed) % SLOTS], block);
        kept = block = realloc(block, 5000); /* resized */
        free(block);
    }
    return NULL;
}

/* Threads take turns in a fixed order, so the peak is the same in every run. Each frees another's blocks. */
static void *relay(void *number)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    static unsigned seed = 1;
    static size_t turn;
    pthread_mutex_lock(&lock);
    for (int round = 0; round < 200; round++) {
        while (turn % RELAY_THREADS != (size_t)number)
            pthread_cond_wait(&changed, &lock);
        for (int i = 0; i < 50; i++) {
            unsigned slot = next_random(&seed) % SLOTS;
            free(slots[slot]);
            slots[slot] = malloc(next_random(&seed) % 3000 + 1);
        }
        turn++;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void *replace_own(void *number)
{
    unsigned seed = (unsigned)(size_t)number;
    void *own[SLOTS] = {0};
    for (int i = 0; i < 500000; i++) {
        void **slot = &own[next_random(&seed) % SLOTS];
        free(*slot);
        *slot = malloc(next_random(&seed) % 200 + 1);
    }
    for (int i = 0; i < SLOTS; i++)
        free(own[i]);
    return NULL;
}

/* Each of the 2^depth leaves allocates under a stack of its own. */
static APART void branch(int depth)
{
    if (depth == 0) {
        kept = malloc(64);
        free(kept);
        return;
    }
    branch(depth - 1);
    kept = NULL;
    branch(depth - 1);
    kept = NULL;
}

static APART void threads(size_t count, void *(*work)(void *))
{
    pthread_t ids[THREADS];
    for (size_t i = 0; i < count; i++)
        pthread_create(&ids[i], NULL, work, (void *)i);
    for (size_t i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
}

static APART void churn(long count)
{
    for (long i = 0; i < count; i++) {
        kept = malloc(40); /* churned */
        free(kept);
    }
}

static APART void churn_at_depth(int depth)
{
    if (depth > 0)
        churn_at_depth(depth - 1);
    else
        churn(500);
    kept = NULL;
}

static APART void hold(void)
{
    kept = malloc(100000); /* held */
    memset(kept, 1, 30000);
}

/* Random chains of calls, some with frames of changing size. Each function sums the bytes below it. */
static unsigned wander_seed = 1;
static size_t sums[3];
static size_t descend(unsigned depth, unsigned on_stack);

#define STEP(name, number, prelude)                              \
    static APART size_t name(unsigned depth, unsigned on_stack)  \
    {                                                            \
        prelude;                                                 \
        size_t size = descend(depth, on_stack | 1U << (number)); \
        sums[number] += on_stack >> (number)&1 ? 0 : size;       \
        return size;                                             \
    }
STEP(plain, 0, kept = NULL)
STEP(elastic, 1, kept = alloca(16 * (next_random(&wander_seed) % 12) + 1))
STEP(stretchy, 2, kept = alloca(16 * (next_random(&wander_seed) % 12) + 1))

static size_t descend(unsigned depth, unsigned on_stack)
{
    static size_t (*const steps[])(unsigned, unsigned) = {plain, elastic, stretchy};
    if (depth > 0)
        return steps[next_random(&wander_seed) % 3](depth - 1, on_stack);
    size_t size = next_random(&wander_seed) % 100 + 1;
    kept = malloc(size);
    free(kept);
    return size;
}

static void on_signal(int number)
{
    churn(number == SIGUSR1);
}

__attribute__((constructor)) static void before_main(void)
{
    kept = malloc(77); /* early */
    free(kept);
}

static void call_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "run"))();
    dlclose(plugin);
}

static void end(const char *how, char *self)
{
    churn(100000);
    hold();
    if (strcmp(how, "kill") == 0)
        (void)raise(SIGKILL);
    else if (strcmp(how, "free") == 0)
        free(kept);
    else if (strcmp(how, "_exit") == 0)
        _exit(0);
    else if (strcmp(how, "abort") == 0)
        abort();
    else if (strcmp(how, "exec") == 0)
        execl(self, self, "churn", "5", NULL);
}

static int is(const char *mode, const char *name)
{
    return strcmp(mode, name) == 0;
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (is(mode, "mix")) {
        mix((unsigned)number);
    } else if (is(mode, "threads")) {
        threads(THREADS, trade);
    } else if (is(mode, "relay")) {
        threads(RELAY_THREADS, relay);
    } else if (is(mode, "workers")) {
        threads(THREADS / 2, replace_own);
    } else if (is(mode, "branch")) {
        branch((int)number);
    } else if (is(mode, "churn")) {
        churn(number);
    } else if (is(mode, "end")) {
        end(argv[2], argv[0]);
    } else if (is(mode, "wander")) {
        for (int i = 0; i < 100000; i++)
            descend(next_random(&wander_seed) % 5, 0);
        printf("%zu %zu %zu\n", sums[0], sums[1], sums[2]);
    } else if (is(mode, "too-deep")) {
        churn_at_depth(70000);
    } else if (is(mode, "fork")) {
        hold();
        void *inherited = kept;
        for (int i = 0; i < 20; i++) {
            if (fork() == 0) {
                free(inherited);
                churn(1000);
                _exit(0);
            }
        }
        while (wait(NULL) > 0)
            churn(1);
        free(inherited);
    } else if (is(mode, "signal")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
        for (int i = 0; i < 10; i++)
            (void)raise(SIGUSR1);
    } else if (is(mode, "plugins")) {
        for (int i = 2; i < argc; i++)
            call_plugin(argv[i]);
    } else if (is(mode, "map")) {
        kept = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else if (is(mode, "refused")) {
        hold();
        void *block = kept;
        errno = 0;
        kept = realloc(block, (size_t)1 << 60);
        printf("%d %zu\n", errno, malloc_usable_size(block));
    } else if (is(mode, "serve")) {
        for (hold();; usleep(1000))
            kept = memset(malloc(10000), 1, 10000); /* grows */
    } else if (is(mode, "outlive")) {
        (void)!write(1, "ready\n", 6);
        (void)getchar();
        churn(2000000);
        puts("done");
    }
    return 0;
}
