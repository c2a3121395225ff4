/* Anybody on the machine can write to an abstract socket, so each sender's user is checked. */
#include "record/agent/socket.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define MOST_NAMES_LISTED 5

typedef struct {
    HlAgentRequest request;
    struct ucred sender;
    struct sockaddr_un address;
    socklen_t address_size;
    int fd; /* or -1 */
} Datagram;

static gboolean make_census(HlAgentSocket *self)
{
    self->census_fd = memfd_create("hotloupe", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct stat status;
    if (self->census_fd < 0 || fstat(self->census_fd, &status) != 0)
        return FALSE;
    self->census_inode = status.st_ino;
    return ftruncate(self->census_fd, sizeof(HlAgentCensus)) == 0 &&
           fcntl(self->census_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
}

gboolean hl_agent_socket_open(HlAgentSocket *self, HlAgentPlan plan, GStrv *environment, GError **error)
{
    *self = (HlAgentSocket){socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), -1, .plan = plan};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *name = address.sun_path + 1;
    int length = g_snprintf(name, sizeof address.sun_path - 1, "%d-hotloupe-%08x%08x", getpid(),
                            g_random_int(), g_random_int());
    if (self->fd < 0 || setsockopt(self->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(self->fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0)
        return hl_fail_errno(error, "cannot make a socket for the program to report to");
    if (!make_census(self))
        return hl_fail_errno(error, "cannot make memory to share with the program");
    *environment = g_environ_setenv(*environment, HL_AGENT_SOCKET_VARIABLE, name, TRUE);
    return TRUE;
}

void hl_agent_socket_hang_up(HlAgentSocket *self)
{
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
}

void hl_agent_socket_close(HlAgentSocket *self)
{
    hl_agent_socket_hang_up(self);
    if (self->census_fd >= 0)
        close(self->census_fd);
}

/* The kernel refuses to seal a file against writing while any process has it mapped for that. So this cannot
 * miss a process that forks and ends again and again, as a search of /proc does. */
gboolean hl_agent_socket_seal_census(HlAgentSocket *self)
{
    return fcntl(self->census_fd, F_ADD_SEALS, F_SEAL_WRITE) == 0;
}

static gboolean receive(const HlAgentSocket *self, Datagram *datagram)
{
    *datagram = (Datagram){{HL_REQUEST_WAKE}, .fd = -1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
    struct iovec contents = {&datagram->request, sizeof datagram->request};
    struct msghdr message = {.msg_name = &datagram->address,
                             .msg_namelen = sizeof datagram->address,
                             .msg_iov = &contents,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))};
    if (recvmsg(self->fd, &message, MSG_CMSG_CLOEXEC) < 0)
        return FALSE;
    datagram->address_size = message.msg_namelen;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            memcpy(&datagram->sender, CMSG_DATA(part), sizeof datagram->sender);
        else if (part->cmsg_type == SCM_RIGHTS)
            memcpy(&datagram->fd, CMSG_DATA(part), sizeof datagram->fd);
    }
    return TRUE;
}

/* A program that root starts may go on as another user. */
static gboolean is_welcome(const Datagram *datagram)
{
    return datagram->sender.uid == getuid() || getuid() == 0;
}

/* Sends `fd` along, unless it is negative. */
static gboolean send_answer(const HlAgentSocket *self, Datagram *to, void *answer, gsize size, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec contents = {answer, size};
    struct msghdr message = {&to->address, to->address_size, &contents, 1, control, sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    if (fd < 0)
        message.msg_controllen = 0;
    return sendmsg(self->fd, &message, MSG_NOSIGNAL) >= 0;
}

/* An agent waits for an answer, so one that cannot have the census is told that it is not wanted. */
static void send_plan(const HlAgentSocket *self, Datagram *to)
{
    HlAgentPlan plan = self->plan;
    if (!is_welcome(to) || !send_answer(self, to, &plan, sizeof plan, self->census_fd))
        send_answer(self, to, &(HlAgentPlan){0}, sizeof plan, -1);
}

static void send_probes(const HlAgentSocket *self, Datagram *to)
{
    HlModuleAnswer answer = {0};
    int plan_fd = -1;
    if (is_welcome(to) && self->plan_probes && to->fd >= 0)
        answer = self->plan_probes(self->data, to->fd, &to->request.module, &plan_fd);
    if (!send_answer(self, to, &answer, sizeof answer, plan_fd))
        send_answer(self, to, &answer, sizeof answer, -1);
}

/* A file that could shrink would fault in our hands. */
static HlArena *map_arena(int fd, gsize size)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || (gsize)status.st_size != size)
        return NULL;
    void *arena = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return arena == MAP_FAILED ? NULL : arena;
}

HlArena *hl_agent_socket_serve(HlAgentSocket *self, guint32 *pid)
{
    for (Datagram datagram; receive(self, &datagram);) {
        HlArena *arena = NULL;
        if (datagram.request.kind == HL_REQUEST_PLAN)
            send_plan(self, &datagram);
        else if (datagram.request.kind == HL_REQUEST_PROBES)
            send_probes(self, &datagram);
        else if (datagram.request.kind == HL_REQUEST_ARENA && datagram.fd >= 0 && is_welcome(&datagram))
            arena = map_arena(datagram.fd, hl_arena_size(self->plan.buffer_count));
        if (datagram.fd >= 0)
            close(datagram.fd);
        *pid = (guint32)datagram.sender.pid;
        if (arena)
            return arena;
    }
    return NULL;
}

char *hl_agent_socket_list_census(const HlAgentSocket *self, HlCensusState state)
{
    HlAgentCensus census;
    if (pread(self->census_fd, &census, sizeof census, 0) != sizeof census)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < HL_CENSUS_ENTRIES && names->len < MOST_NAMES_LISTED; i++) {
        if (census.entries[i].state != state)
            continue;
        g_autofree char *name = g_strndup(census.entries[i].name, HL_CENSUS_NAME_SIZE);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (names->len == 0)
        return NULL;
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}
