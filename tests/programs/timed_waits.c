/* Waits in many ways at once, and prints what it knows about each function that waits: lines of
 * "FUNCTION KEY VALUE". The key `waited` gives nanoseconds by the program's own clock. */
#define _GNU_SOURCE 1
#include <alloca.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Enough that a recorder which a busy machine starves for two whole rounds is still within 5%. */
#define ROUNDS 50
#define DELAY_US 60000
#define WAITER static __attribute__((noinline)) void

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

#define TIMED(call)                                         \
    do {                                                    \
        long start = now();                                 \
        if ((call) < 0)                                     \
            abort();                                        \
        printf("%s waited %ld\n", __func__, now() - start); \
    } while (0)

static void in_thread(void *(*function)(void *), void *argument, pthread_t *thread)
{
    if (pthread_create(thread, NULL, function, argument) != 0)
        abort();
}

/* Leaves frames on the stack, where the next function's uninitialised buffer will be. */
static __attribute__((noinline)) long leave_stale_frames(int depth)
{
    volatile long local[4] = {depth};
    return depth ? leave_stale_frames(depth - 1) + local[0] : now();
}

/* A helper thread takes something, keeps it for a while, and gives it back. */
typedef struct {
    void (*take)(void);
    void (*give)(void);
    atomic_int tid;
} Holder;

static void *hold(void *data)
{
    Holder *holder = data;
    if (holder->take)
        holder->take();
    holder->tid = gettid();
    usleep(DELAY_US);
    if (holder->give)
        holder->give();
    return NULL;
}

typedef struct {
    const char *name;
    void (*wait)(pthread_t helper);
    void (*take)(void);
    void (*give)(void);
    int joins_helper;
} Trial;

static void *run_trial(void *data)
{
    const Trial *trial = data;
    for (int round = 0; round < ROUNDS; round++) {
        Holder holder = {trial->take, trial->give};
        pthread_t helper;
        in_thread(hold, &holder, &helper);
        while (!holder.tid)
            usleep(100);
        printf("%s helper %d\n", trial->name, holder.tid);
        leave_stale_frames(200);
        trial->wait(helper);
        if (!trial->joins_helper)
            pthread_join(helper, NULL);
    }
    return NULL;
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t flag_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t flag_changed = PTHREAD_COND_INITIALIZER;
static int flag;
static int pipe_ends[2], polled_ends[2], client, server, locked_file[2];

WAITER on_sleep(pthread_t helper)
{
    TIMED(usleep(DELAY_US));
}

static void take_mutex(void)
{
    pthread_mutex_lock(&table_lock);
}

static void give_mutex(void)
{
    pthread_mutex_unlock(&table_lock);
}

WAITER on_mutex(pthread_t helper)
{
    TIMED(pthread_mutex_lock(&table_lock));
    give_mutex();
}

static void take_rwlock(void)
{
    pthread_rwlock_wrlock(&index_lock);
}

static void give_rwlock(void)
{
    pthread_rwlock_unlock(&index_lock);
}

WAITER on_rwlock(pthread_t helper)
{
    static int round;
    TIMED(round++ % 2 ? pthread_rwlock_rdlock(&index_lock) : pthread_rwlock_wrlock(&index_lock));
    give_rwlock();
}

static void set_flag(void)
{
    pthread_mutex_lock(&flag_lock);
    flag = 1;
    pthread_mutex_unlock(&flag_lock);
    pthread_cond_signal(&flag_changed);
}

WAITER on_condition(pthread_t helper)
{
    pthread_mutex_lock(&flag_lock);
    while (!flag)
        TIMED(pthread_cond_wait(&flag_changed, &flag_lock));
    flag = 0;
    pthread_mutex_unlock(&flag_lock);
}

WAITER on_join(pthread_t helper)
{
    TIMED(pthread_join(helper, NULL));
}

static void send_byte(int fd)
{
    if (write(fd, "x", 1) != 1)
        abort();
}

static void fill_pipe(void)
{
    send_byte(pipe_ends[1]);
}

WAITER on_pipe(pthread_t helper)
{
    char buffer[20000];
    TIMED(read(pipe_ends[0], buffer, sizeof buffer));
}

static void answer(void)
{
    send_byte(server);
}

WAITER on_socket(pthread_t helper)
{
    static volatile size_t size = 100;
    TIMED(recv(client, alloca(size), size, 0));
}

static void fill_polled_pipe(void)
{
    send_byte(polled_ends[1]);
}

WAITER on_poll(pthread_t helper)
{
    char buffer[1000];
    TIMED(poll(&(struct pollfd){polled_ends[0], POLLIN}, 1, -1));
    if (read(polled_ends[0], buffer, sizeof buffer) != 1)
        abort();
}

static void take_file(void)
{
    flock(locked_file[1], LOCK_EX);
}

static void give_file(void)
{
    flock(locked_file[1], LOCK_UN);
}

WAITER on_file_lock(pthread_t helper)
{
    TIMED(flock(locked_file[0], LOCK_EX));
    flock(locked_file[0], LOCK_UN);
}

WAITER on_child(pthread_t helper)
{
    pid_t child = fork();
    if (child == 0)
        _exit(usleep(DELAY_US));
    printf("on_child child %d\n", child);
    TIMED(waitpid(child, NULL, 0));
}

static void connect_over_loopback(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, &address, size) || listen(listener, 1) || getsockname(listener, &address, &size) ||
        connect(client, &address, size))
        abort();
    server = accept(listener, NULL, NULL);
    printf("on_socket port %d\n", ntohs(address.sin_port));
}

int main(void)
{
    static const Trial trials[] = {
        {"on_sleep", on_sleep},
        {"on_mutex", on_mutex, take_mutex, give_mutex},
        {"on_rwlock", on_rwlock, take_rwlock, give_rwlock},
        {"on_condition", on_condition, NULL, set_flag},
        {"on_join", on_join, .joins_helper = 1},
        {"on_pipe", on_pipe, NULL, fill_pipe},
        {"on_socket", on_socket, NULL, answer},
        {"on_poll", on_poll, NULL, fill_polled_pipe},
        {"on_file_lock", on_file_lock, take_file, give_file},
        {"on_child", on_child},
    };
    enum { COUNT = sizeof trials / sizeof *trials };
    if (pipe(pipe_ends) || pipe(polled_ends))
        abort();
    for (int i = 0; i < 2; i++)
        locked_file[i] = open("journal.lock", O_CREAT | O_RDWR, 0666);
    connect_over_loopback();
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++)
        in_thread(run_trial, (void *)&trials[i], &threads[i]);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
}
