/* Each mode leaves blocks behind, of which some can still be reached. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef struct Node {
    struct Node *next;
    struct Node *other;
} Node;

static void *volatile global;
static __thread void *volatile of_thread;
static sem_t ready;

APART static Node *make(size_t size, Node *next)
{
    Node *node = calloc(1, size); /* made */
    node->next = next;
    KEEP(node);
    return node;
}

/* A search that does not know which words were written would find stale pointers on the stack. */
APART static void wipe_stack(void)
{
    char room[16384] = {0};
    KEEP(room);
}

APART static void cycles(void)
{
    Node *first = make(100, NULL);
    first->next = make(200, make(400, first));
    make(1000, make(2000, make(4000, NULL)));
    Node *kept = make(10000, NULL);
    kept->next = make(20000, kept);
    global = kept;
    make(24, NULL);
}

APART static void interior(void)
{
    global = (char *)make(1000, make(2000, NULL)) + 500;
    of_thread = (char *)make(4008, NULL) + 4008;
    make(16, (Node *)((char *)make(64, NULL) + 32));
}

APART static void lose(size_t size)
{
    KEEP(malloc(size)); /* lost */
}

static void *end_with_local(void *unused)
{
    of_thread = make(3000, NULL);
    wipe_stack();
    of_thread = NULL;
    return unused;
}

static void *block_with_locals(void *key)
{
    Node *volatile on_stack = make(5000, make(6000, NULL));
    of_thread = make(7000, NULL);
    pthread_setspecific(*(pthread_key_t *)key, make(8000, NULL));
    lose(90);
    wipe_stack();
    sem_post(&ready);
    while (on_stack)
        pause();
    return NULL;
}

static void *spin_with_register(void *unused)
{
    Node *in_register = make(9000, NULL);
    wipe_stack();
    sem_post(&ready);
    for (;;)
        KEEP(in_register);
    return unused;
}

static void threads(void)
{
    static pthread_key_t key;
    pthread_t thread;
    pthread_key_create(&key, NULL);
    sem_init(&ready, 0, 0);
    of_thread = make(1100, NULL);
    pthread_create(&thread, NULL, block_with_locals, &key);
    sem_wait(&ready);
    pthread_create(&thread, NULL, spin_with_register, NULL);
    sem_wait(&ready);
    pthread_create(&thread, NULL, end_with_local, NULL);
    pthread_join(thread, NULL);
}

APART static void mapped(void)
{
    void **pages =
        mmap(NULL, 1L << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pages[0] = make(100, NULL);
    pages[1000000] = make(200, NULL);
    munmap(pages, 4096);
}

APART static void leave(const char *how)
{
    Node *volatile on_stack = make(300, NULL);
    lose(50);
    wipe_stack();
    if (on_stack && strcmp(how, "exit") == 0)
        exit(0);
    if (strcmp(how, "_exit") == 0)
        _exit(0);
    errx(0, "by another way");
}

/* The child's block hangs from one that it has inherited. */
static void forked(void)
{
    Node *inherited = global = make(100, NULL);
    if (fork() == 0) {
        inherited->next = make(200, NULL);
        exit(0);
    }
    wait(NULL);
}

static void stop_worker(void)
{
    int ends[2];
    char byte;
    if (pipe(ends) != 0)
        abort();
    pid_t worker = fork();
    if (worker == 0) {
        global = malloc(123456); /* of worker */
        close(ends[1]);
        pause();
    }
    close(ends[1]);
    if (read(ends[0], &byte, 1) != 0)
        abort();
    kill(worker, SIGTERM);
    wait(NULL);
}

static void deep_bind(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    void *(*trade)(void *) = dlsym(library, "trade");
    free(trade(malloc(7777))); /* traded */
}

static void confined(const char *folder)
{
    if (chroot(folder) != 0)
        err(1, "chroot");
    if (fork() == 0) {
        lose(4321);
        exit(0);
    }
    wait(NULL);
}

static void as_nobody(char *program)
{
    if (setgid(65534) != 0 || setuid(65534) != 0)
        err(1, "setuid");
    execl(program, program, "lose", NULL);
    err(1, "exec");
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "cycles") == 0)
        cycles();
    else if (strcmp(mode, "interior") == 0)
        interior();
    else if (strcmp(mode, "threads") == 0)
        threads();
    else if (strcmp(mode, "mapped") == 0)
        mapped();
    else if (strcmp(mode, "leave") == 0)
        leave(words[2]);
    else if (strcmp(mode, "forked") == 0)
        forked();
    else if (strcmp(mode, "worker") == 0)
        stop_worker();
    else if (strcmp(mode, "deep-bind") == 0)
        deep_bind(words[2]);
    else if (strcmp(mode, "confined") == 0)
        confined(words[2]);
    else if (strcmp(mode, "nobody") == 0)
        as_nobody(words[0]);
    else
        lose(4321);
    if (strcmp(mode, "secret") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    return 0;
}
