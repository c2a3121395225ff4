/* Asks for the plan, sends the arena, and wakes the recorder. */
#include "connection.h"

#include "census.h"
#include "system.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#define NAPS_PER_WAKE 4
#define NAPS_PER_CHECK 64

/* About half a minute. Naps are counted and not timed, as the whole process may have been stopped. */
#define NAPS_WITHOUT_A_SIGN_OF_LIFE 120000

#define ANSWER_TIMEOUT_US 200000

HlConnection *hl_connection;
HlAgentPlan hl_plan;

static struct sockaddr_un recorder = {.sun_family = AF_UNIX};
static long recorder_size;
static long recorder_pid;
static uint32_t generations;

/* A message with room for one descriptor. */
typedef struct {
    struct msghdr header;
    struct iovec contents;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Message;

static void init_message(Message *message, void *contents, size_t size)
{
    *message = (Message){.contents = {contents, size}};
    message->header = (struct msghdr){.msg_iov = &message->contents,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof message->control};
}

/* Sends `fd` along, unless it is negative. Gives 0 or minus an errno. */
static long send_request(long socket, HlAgentRequest request, int fd)
{
    Message message;
    init_message(&message, &request, sizeof request);
    message.header.msg_name = &recorder;
    message.header.msg_namelen = (socklen_t)recorder_size;
    if (fd >= 0) {
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
        *rights = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    } else {
        message.header.msg_controllen = 0;
    }
    /* A recorder whose queue is full needs no waking. */
    int flags = MSG_NOSIGNAL | (request.kind == HL_REQUEST_WAKE ? MSG_DONTWAIT : 0);
    long result;
    do
        result = HL_SYSTEM_CALL(sendmsg, socket, (long)&message.header, flags);
    while (result == -EINTR);
    return result < 0 ? result : 0;
}

static long open_socket(void)
{
    return HL_SYSTEM_CALL(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
}

static long send_through_new_socket(HlRequestKind kind, int fd)
{
    long socket = open_socket();
    if (socket < 0)
        return socket;
    long result = send_request(socket, (HlAgentRequest){kind}, fd);
    HL_SYSTEM_CALL(close, socket);
    return result;
}

static bool receive_answer(long socket, void *answer, size_t size, int *fd)
{
    Message message;
    for (;;) {
        init_message(&message, answer, size);
        long received = HL_SYSTEM_CALL(recvmsg, socket, (long)&message.header, MSG_CMSG_CLOEXEC);
        if (received == (long)size)
            break;
        if (received != -EAGAIN && received != -EINTR)
            return false;
        long woken = send_request(socket, (HlAgentRequest){HL_REQUEST_WAKE}, -1);
        if (woken != 0 && woken != -EAGAIN)
            return false;
    }
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(rights), sizeof *fd);
    return true;
}

/* The kernel gives the socket a name to answer to. Being connected, it takes no other sender's answer. */
bool hl_connection_ask(HlAgentRequest request, int fd, void *answer, size_t size, int *answer_fd)
{
    *answer_fd = -1;
    long socket = open_socket();
    if (socket < 0)
        return false;
    sa_family_t any_name = AF_UNIX;
    struct timeval timeout = {0, ANSWER_TIMEOUT_US};
    bool is_answered =
        HL_SYSTEM_CALL(bind, socket, (long)&any_name, sizeof any_name) == 0 &&
        HL_SYSTEM_CALL(connect, socket, (long)&recorder, recorder_size) == 0 &&
        HL_SYSTEM_CALL(setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, (long)&timeout, sizeof timeout) == 0 &&
        send_request(socket, request, fd) == 0 && receive_answer(socket, answer, size, answer_fd);
    HL_SYSTEM_CALL(close, socket);
    return is_answered;
}

static bool ask_for_plan(void)
{
    int census;
    hl_connection_ask((HlAgentRequest){HL_REQUEST_PLAN}, -1, &hl_plan, sizeof hl_plan, &census);
    if (census < 0)
        return false;
    hl_census_join(census);
    HL_SYSTEM_CALL(close, census);
    return hl_plan.buffer_count > 0;
}

static const char *find_socket_name(char *const *environment)
{
    static const char prefix[] = HL_AGENT_SOCKET_VARIABLE "=";
    for (; environment && *environment; environment++)
        if (hl_has_prefix(*environment, prefix))
            return *environment + sizeof prefix - 1;
    return NULL;
}

bool hl_connection_set_up(char *const *environment)
{
    const char *name = find_socket_name(environment);
    size_t length = name ? strlen(name) : 0;
    if (length == 0 || length >= sizeof recorder.sun_path || !hl_system_set_up())
        return false;
    memcpy(recorder.sun_path + 1, name, length);
    recorder_size = (long)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    for (const char *digit = name; *digit >= '0' && *digit <= '9'; digit++)
        recorder_pid = 10 * recorder_pid + (*digit - '0');
    hl_connection = hl_map_process_memory(sizeof *hl_connection);
    return hl_connection && ask_for_plan();
}

/* The arena counts as a file, and one past the limit would end the program with SIGXFSZ. */
static bool fits_file_limit(size_t size)
{
    struct rlimit limit;
    return HL_SYSTEM_CALL(prlimit64, 0, RLIMIT_FSIZE, 0, (long)&limit) == 0 && limit.rlim_cur >= size;
}

static HlArena *map_arena(long fd, size_t size)
{
    bool is_sized = HL_SYSTEM_CALL(ftruncate, fd, (long)size) == 0 &&
                    HL_SYSTEM_CALL(fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    HlArena *arena = is_sized ? hl_map_memory(size, MAP_SHARED, fd) : NULL;
    if (!arena)
        return NULL;
    HL_SYSTEM_CALL(madvise, (long)arena, (long)size, MADV_DONTFORK);
    struct dl_find_object agent;
    if (_dl_find_object(&hl_plan, &agent) == 0) {
        arena->agent_start = (uint64_t)agent.dlfo_map_start;
        arena->agent_end = (uint64_t)agent.dlfo_map_end;
    }
    return arena;
}

static bool send_arena(void)
{
    size_t size = hl_arena_size(hl_plan.buffer_count);
    long fd = fits_file_limit(size)
                  ? HL_SYSTEM_CALL(memfd_create, (long)"hotloupe", MFD_CLOEXEC | MFD_ALLOW_SEALING)
                  : -1;
    if (fd < 0)
        return false;
    hl_connection->arena = map_arena(fd, size);
    hl_connection->pid = HL_SYSTEM_CALL(getpid, 0);
    hl_connection->generation = ++generations;
    bool is_sent = hl_connection->arena && send_through_new_socket(HL_REQUEST_ARENA, (int)fd) == 0;
    HL_SYSTEM_CALL(close, fd);
    return is_sent;
}

__attribute__((noinline)) bool hl_connection_open(void)
{
    HlConnectionState state = HL_CONNECTION_UNCONNECTED;
    if (hl_connection->state == state &&
        atomic_compare_exchange_strong(&hl_connection->state, &state, HL_CONNECTION_CONNECTING)) {
        bool is_sent = send_arena();
        if (!is_sent)
            hl_census_enter_unconnected();
        hl_connection->state = is_sent ? HL_CONNECTION_OPEN : HL_CONNECTION_CLOSED;
    }
    for (unsigned tries = 0;
         (state = hl_connection->state) == HL_CONNECTION_CONNECTING || state == HL_CONNECTION_PAUSED; tries++)
        hl_back_off(tries);
    return state == HL_CONNECTION_OPEN;
}

bool hl_connection_is_own(void)
{
    if (hl_connection->state != HL_CONNECTION_OPEN)
        return false;
    long pid = HL_SYSTEM_CALL(getpid, 0);
    return pid < 0 || pid == hl_connection->pid;
}

void hl_connection_count_loss(void)
{
    if (hl_connection->state == HL_CONNECTION_OPEN)
        hl_connection->arena->lost++;
}

void hl_connection_stand_down(void)
{
    if (!hl_connection || !hl_plan.buffer_count)
        return;
    HlConnectionState before = atomic_exchange(&hl_connection->state, HL_CONNECTION_CLOSED);
    if (before == HL_CONNECTION_UNCONNECTED)
        hl_census_enter_unconnected();
    else if (hl_connection->arena)
        hl_connection->arena->has_stood_down = true;
}

typedef enum { RECORDER_LIVES, RECORDER_IS_GONE, RECORDER_UNKNOWN } RecorderState;

/* A process may have no descriptor free, or a filter may forbid both ways to ask. */
static RecorderState ping_recorder(void)
{
    long sent = send_through_new_socket(HL_REQUEST_WAKE, -1);
    if (sent == 0 || sent == -EAGAIN)
        return RECORDER_LIVES;
    long signalled = sent == -ECONNREFUSED ? -ESRCH : HL_SYSTEM_CALL(kill, recorder_pid, 0);
    if (signalled == -ESRCH)
        return RECORDER_IS_GONE;
    return signalled == 0 ? RECORDER_LIVES : RECORDER_UNKNOWN;
}

__attribute__((noinline)) void hl_connection_wake_recorder(void)
{
    bool was_pending = atomic_exchange(&hl_connection->arena->is_wake_pending, true);
    if (!was_pending && ping_recorder() == RECORDER_IS_GONE)
        hl_connection_stand_down();
}

bool hl_connection_wait(unsigned naps)
{
    if (naps % NAPS_PER_WAKE == 0)
        hl_connection_wake_recorder();
    if (naps % NAPS_PER_CHECK == NAPS_PER_CHECK - 1) {
        RecorderState state = ping_recorder();
        if (state == RECORDER_IS_GONE || (state == RECORDER_UNKNOWN && naps > NAPS_WITHOUT_A_SIGN_OF_LIFE))
            hl_connection_stand_down();
    }
    hl_nap();
    return hl_connection->state != HL_CONNECTION_CLOSED;
}

void hl_connection_pause_until_read(void)
{
    HlConnectionState state = HL_CONNECTION_OPEN;
    if (!atomic_compare_exchange_strong(&hl_connection->state, &state, HL_CONNECTION_PAUSED))
        return;
    HlArena *arena = hl_connection->arena;
    uint64_t flush = ++arena->flushes_asked;
    for (unsigned naps = 0; arena->flushes_done < flush && hl_connection_wait(naps); naps++)
        continue;
    state = HL_CONNECTION_PAUSED;
    atomic_compare_exchange_strong(&hl_connection->state, &state, HL_CONNECTION_OPEN);
}
