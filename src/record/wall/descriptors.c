/* /proc names files and pipes. For a socket it gives only a number, so we borrow the socket and ask it. */
#include "record/wall/descriptors.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define ANONYMOUS "anon_inode:"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} Address;

/* NULL for an address without a name, such as that of a socket pair. */
static char *format_address(const Address *address)
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET && inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host))
        return g_strdup_printf("%s:%u", host, ntohs(address->v4.sin_port));
    if (address->any.sa_family == AF_INET6 && inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host))
        return g_strdup_printf("[%s]:%u", host, ntohs(address->v6.sin6_port));
    if (address->any.sa_family != AF_UNIX)
        return NULL;
    const char *path = address->local.sun_path;
    int longest = sizeof address->local.sun_path;
    if (path[0])
        return g_strdup_printf("%.*s", longest, path);
    return path[1] ? g_strdup_printf("@%.*s", longest - 1, path + 1) : NULL;
}

/* A duplicate of the descriptor, or -1. That takes Linux 5.6. */
static int borrow(const HlTask *task, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, task->pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

static char *name_socket(int socket)
{
    Address peer = {0};
    socklen_t size = sizeof peer;
    char *name = getpeername(socket, &peer.any, &size) == 0 ? format_address(&peer) : NULL;
    if (name)
        return name;
    Address own = {0};
    size = sizeof own;
    g_autofree char *local = getsockname(socket, &own.any, &size) == 0 ? format_address(&own) : NULL;
    return local ? g_strconcat("socket on ", local, NULL) : NULL;
}

char *hl_descriptor_name(const HlTask *task, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/fd/%d", task->pid, task->tid, fd);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target)
        return NULL;
    if (g_str_has_prefix(target, ANONYMOUS))
        return g_strdup(target + strlen(ANONYMOUS));
    int socket = g_str_has_prefix(target, "socket:") ? borrow(task, fd) : -1;
    if (socket < 0)
        return g_steal_pointer(&target);
    char *name = name_socket(socket);
    close(socket);
    return name ? name : g_steal_pointer(&target);
}
