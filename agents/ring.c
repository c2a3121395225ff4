/* Connects to the collector, and writes events. System calls are made directly: libc's wrappers may cancel
 * the thread, or be replaced by the program. */
#include "ring.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define WORDS_PER_CALL (HL_RING_WORDS / 4)
#define NAP_NS 200000
#define NAPS_PER_CALL 50
#define PATIENCE_SECONDS 2

typedef enum { UNCONNECTED, OPEN, CLOSED } State;

typedef struct {
    pthread_mutex_t lock;
    _Atomic State state;
    atomic_bool is_waiting;
    HlAgentRing *ring;
    pid_t pid;
    uint64_t known_tail;
} Link;

static Link *self;
static struct sockaddr_un collector = {.sun_family = AF_UNIX};
static socklen_t collector_size;
static pid_t collector_pid;

static void *map(size_t size, int flags, long fd, int advice)
{
    void *memory = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0L);
    return memory != MAP_FAILED && syscall(SYS_madvise, memory, size, advice) == 0 ? memory : NULL;
}

void *hl_map_process_memory(size_t size)
{
    return map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, MADV_WIPEONFORK);
}

bool hl_ring_set_up(void)
{
    const char *name = getenv(HL_AGENT_SOCKET_VARIABLE);
    if (!name || strlen(name) >= sizeof collector.sun_path)
        return false;
    memcpy(collector.sun_path + 1, name, strlen(name));
    collector_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    collector_pid = (pid_t)strtol(name, NULL, 10);
    self = hl_map_process_memory(sizeof *self);
    return self != NULL;
}

/* Hands over `fd`, or with -1 only wakes the collector. Gives 0 or an errno. */
static int call_collector(int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {.msg_name = &collector, .msg_namelen = collector_size};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &fd, sizeof fd);
    }
    long line = syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (line < 0)
        return errno;
    int cause;
    do
        cause = syscall(SYS_sendmsg, line, &message, fd < 0 ? MSG_DONTWAIT : 0) < 0 ? errno : 0;
    while (cause == EINTR);
    syscall(SYS_close, line);
    return cause;
}

static bool connect_ring(void)
{
    int fd = (int)syscall(SYS_memfd_create, "hotloupe", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return false;
    self->pid = getpid();
    bool is_connected = syscall(SYS_ftruncate, fd, sizeof(HlAgentRing)) == 0 &&
                        syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
                        (self->ring = map(sizeof(HlAgentRing), MAP_SHARED, fd, MADV_DONTFORK)) &&
                        call_collector(fd) == 0;
    syscall(SYS_close, fd);
    return is_connected;
}

bool hl_ring_is_open(void)
{
    if (self->state == UNCONNECTED) {
        pthread_mutex_lock(&self->lock);
        if (self->state == UNCONNECTED)
            self->state = connect_ring() ? OPEN : CLOSED;
        pthread_mutex_unlock(&self->lock);
    }
    return self->state == OPEN;
}

void hl_ring_count_loss(void)
{
    if (self->state == OPEN)
        self->ring->lost++;
}

static void wake_collector(void)
{
    int cause = call_collector(-1);
    if (cause == ECONNREFUSED || (cause && syscall(SYS_kill, collector_pid, 0) != 0 && errno == ESRCH)) {
        self->ring->has_stood_down = true;
        self->state = CLOSED;
    }
}

static void wait_for_tail(uint64_t position)
{
    self->is_waiting = true;
    for (unsigned naps = 0; self->state == OPEN && (self->known_tail = self->ring->tail) < position; naps++) {
        if (naps % NAPS_PER_CALL == 0)
            wake_collector();
        syscall(SYS_nanosleep, &(struct timespec){0, NAP_NS}, NULL);
    }
    self->is_waiting = false;
}

/* A garbage collector may have suspended the thread that holds the lock. To lose an event is better then
 * than to hang. One time-out proves nothing, as the whole process may have been stopped. */
static bool lock(void)
{
    if (pthread_mutex_trylock(&self->lock) == 0)
        return true;
    for (int stalls = 0; stalls < PATIENCE_SECONDS;) {
        uint64_t head = self->ring->head;
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec++;
        if (pthread_mutex_clocklock(&self->lock, CLOCK_MONOTONIC, &deadline) == 0)
            return true;
        stalls = self->is_waiting || head != self->ring->head ? 0 : stalls + 1;
    }
    hl_ring_count_loss();
    return false;
}

static bool append(HlAgentEvent *event, const uint64_t *words)
{
    HlAgentRing *ring = self->ring;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    uint64_t start = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t end = start + HL_EVENT_WORDS + event->word_count;
    if (end - self->known_tail > HL_RING_WORDS && end - (self->known_tail = ring->tail) > HL_RING_WORDS)
        wait_for_tail(end - HL_RING_WORDS);
    if (self->state != OPEN)
        return false;
    uint64_t at = start;
    __builtin_prefetch(&ring->words[(end + HL_WORDS_AHEAD) % HL_RING_WORDS], 1);
    for (size_t i = 0; i < HL_EVENT_WORDS; i++)
        memcpy(&ring->words[at++ % HL_RING_WORDS], (char *)event + i * sizeof *words, sizeof *words);
    while (words && at < end)
        ring->words[at++ % HL_RING_WORDS] = *words++;
    atomic_store_explicit(&ring->head, end, memory_order_release);
    if (start / WORDS_PER_CALL != end / WORDS_PER_CALL)
        wake_collector();
    return true;
}

bool hl_ring_write(HlAgentEvent *event, const uint64_t *words)
{
    if (self->state != OPEN)
        return false;
    if (__libc_single_threaded)
        return append(event, words);
    if (!lock())
        return false;
    bool is_written = append(event, words);
    pthread_mutex_unlock(&self->lock);
    return is_written;
}

void hl_ring_write_exit(bool waits)
{
    /* The child of a vfork sees its parent's ring. */
    if (self->state != OPEN || self->pid != getpid() || !lock())
        return;
    if (append(&(HlAgentEvent){HL_AGENT_EXIT}, NULL) && waits)
        wait_for_tail(self->ring->head);
    pthread_mutex_unlock(&self->lock);
}
