/* Connects to the collector, and writes events. System calls are made directly: libc's wrappers may cancel
 * the thread, or be replaced by the program. */
#include "ring.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define WORDS_PER_CALL (HL_RING_WORDS / 4)
#define NAP_NS 200000
#define NAPS_PER_CALL 50
#define SPINS 200
#define YIELDS 20
#define PATIENCE_NAPS 10000

typedef enum { UNCONNECTED, OPEN, CLOSED } State;

typedef struct {
    pthread_mutex_t connecting;
    _Atomic State state;
    atomic_bool is_waiting;
    HlAgentRing *ring;
    pid_t pid;
    _Atomic uint64_t known_tail;
} Link;

static Link *self;
static struct sockaddr_un collector = {.sun_family = AF_UNIX};
static socklen_t collector_size;
static pid_t collector_pid;
static bool has_counter;
static bool waits_for_room;

static void *map(size_t size, int flags, long fd, int advice)
{
    void *memory = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0L);
    return memory != MAP_FAILED && syscall(SYS_madvise, memory, size, advice) == 0 ? memory : NULL;
}

void *hl_map_process_memory(size_t size)
{
    return map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, MADV_WIPEONFORK);
}

bool hl_ring_set_up(bool waits)
{
    const char *name = getenv(HL_AGENT_SOCKET_VARIABLE);
    if (!name || strlen(name) >= sizeof collector.sun_path)
        return false;
    memcpy(collector.sun_path + 1, name, strlen(name));
    collector_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    collector_pid = (pid_t)strtol(name, NULL, 10);
    has_counter = getenv(HL_AGENT_COUNTER_VARIABLE) != NULL;
    waits_for_room = waits;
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
    /* The ring counts as a file, and one past the limit would end the program with SIGXFSZ. */
    struct rlimit limit;
    if (syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && limit.rlim_cur < sizeof(HlAgentRing))
        return false;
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

static __attribute__((noinline)) void connect_once(void)
{
    pthread_mutex_lock(&self->connecting);
    if (self->state == UNCONNECTED)
        self->state = connect_ring() ? OPEN : CLOSED;
    pthread_mutex_unlock(&self->connecting);
}

bool hl_ring_is_open(void)
{
    if (self->state == UNCONNECTED)
        connect_once();
    return self->state == OPEN;
}

void hl_ring_count_loss(void)
{
    if (self->state == OPEN)
        self->ring->lost++;
}

static __attribute__((noinline)) void wake_collector(void)
{
    int cause = call_collector(-1);
    if (cause == ECONNREFUSED || (cause && syscall(SYS_kill, collector_pid, 0) != 0 && errno == ESRCH)) {
        self->ring->has_stood_down = true;
        self->state = CLOSED;
    }
}

static void nap(void)
{
    syscall(SYS_nanosleep, &(struct timespec){0, NAP_NS}, NULL);
}

void hl_back_off(unsigned tries)
{
    if (tries > SPINS + YIELDS)
        nap();
    else if (tries > SPINS)
        syscall(SYS_sched_yield);
#ifdef __x86_64__
    else
        __builtin_ia32_pause();
#endif
}

static uint64_t read_tail(void)
{
    uint64_t tail = self->ring->tail;
    self->known_tail = tail;
    return tail;
}

static void wait_for_tail(uint64_t position)
{
    self->is_waiting = true;
    for (unsigned naps = 0; self->state == OPEN && read_tail() < position; naps++) {
        if (naps % NAPS_PER_CALL == 0)
            wake_collector();
        nap();
    }
    self->is_waiting = false;
}

static __attribute__((noinline)) bool make_room(uint64_t end)
{
    if (end - read_tail() <= HL_RING_WORDS)
        return true;
    if (waits_for_room) {
        wait_for_tail(end - HL_RING_WORDS);
        return self->state == OPEN;
    }
    hl_ring_count_loss();
    wake_collector();
    return false;
}

/* A garbage collector may have suspended the thread that holds the lock. To lose an event is better then
 * than to hang. Naps are counted and not timed, as the whole process may have been stopped. */
static __attribute__((noinline)) uint64_t lock_slowly(HlAgentRing *ring)
{
    uint64_t before = 0;
    for (unsigned tries = 0, stalls = 0; stalls < PATIENCE_NAPS; tries++) {
        uint64_t head = ring->head;
        if (!(head & HL_RING_LOCKED) &&
            atomic_compare_exchange_strong(&ring->head, &head, head | HL_RING_LOCKED))
            return head;
        stalls = self->is_waiting || head != before ? 0 : stalls + 1;
        before = head;
        hl_back_off(tries);
    }
    hl_ring_count_loss();
    return HL_RING_LOCKED;
}

/* Gives the head, which has HL_RING_LOCKED if the lock could not be had. Storing a head unlocks. */
static inline uint64_t lock(HlAgentRing *ring)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed) & ~HL_RING_LOCKED;
    return __libc_single_threaded || atomic_compare_exchange_strong(&ring->head, &head, head | HL_RING_LOCKED)
               ? head
               : lock_slowly(ring);
}

/* Field by field: copying the struct would read back wide what was just stored narrow, which stalls. */
static inline __attribute__((always_inline)) uint64_t *put(uint64_t *at, HlAgentEvent event)
{
    HlAgentEvent *slot = (HlAgentEvent *)at;
    slot->kind = event.kind;
    slot->walker = event.walker;
    slot->is_cut = event.is_cut;
    slot->kept = event.kept;
    slot->word_count = event.word_count;
    slot->time = event.time;
    slot->address = event.address;
    slot->size = event.size;
    if (hl_event_words(event.kind) == HL_EVENT_WORDS) {
        slot->old_address = event.old_address;
        slot->written = event.written;
    }
    return at + hl_event_words(event.kind);
}

/* Inlined, so that the event is put together in the ring and nowhere else. */
inline __attribute__((always_inline)) bool hl_ring_write(HlAgentEvent event, const uint64_t *words)
{
    if (self->state != OPEN)
        return false;
    HlAgentRing *ring = self->ring;
    event.time = hl_agent_ticks(has_counter);
    uint64_t start = lock(ring);
    if (start & HL_RING_LOCKED)
        return false;
    uint64_t end = start + hl_event_words(event.kind) + event.word_count;
    if (end - self->known_tail > HL_RING_WORDS && !make_room(end)) {
        ring->head = start;
        return false;
    }
    uint64_t *at = put(&ring->words[start % HL_RING_WORDS], event);
    __builtin_prefetch(at + HL_WORDS_AHEAD, 1);
    /* Volatile, or this would become a memcpy, which is slow to start. */
    for (unsigned i = 0; i < event.word_count; i++)
        ((volatile uint64_t *)at)[i] = words[i];
    atomic_store_explicit(&ring->head, end, memory_order_release);
    if (start / WORDS_PER_CALL != end / WORDS_PER_CALL)
        wake_collector();
    return true;
}

void hl_ring_write_exit(bool waits)
{
    /* The child of a vfork sees its parent's ring. */
    if (self->state != OPEN || self->pid != getpid())
        return;
    HlAgentRing *ring = self->ring;
    uint64_t start = lock(ring);
    if (start & HL_RING_LOCKED)
        return;
    uint64_t end = start + hl_event_words(HL_AGENT_EXIT);
    if (make_room(end)) {
        put(&ring->words[start % HL_RING_WORDS],
            (HlAgentEvent){HL_AGENT_EXIT, .time = hl_agent_ticks(has_counter)});
        ring->head = (start = end) | HL_RING_LOCKED;
        if (waits)
            wait_for_tail(end);
    }
    ring->head = start;
}
