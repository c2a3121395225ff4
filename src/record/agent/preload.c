/* The agent's path, the program's environment, and the socket. */
#include "record/agent/preload.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

gboolean hl_is_linked_statically(const HlElfFile *file)
{
    gboolean has_loader = g_str_has_prefix(hl_path_base(file->path), "ld-linux");
    for (guint i = 0; !has_loader && i < file->segments->len; i++)
        has_loader = hl_at(file->segments, GElf_Phdr, i)->p_type == PT_INTERP;
    return !has_loader;
}

gboolean hl_preload_open(HlPreload *preload, const char *name, GStrv *environment, GError **error)
{
    *preload = (HlPreload){socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), -1};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *socket_name = address.sun_path + 1;
    int length = g_snprintf(socket_name, sizeof address.sun_path - 1, "%d-hotloupe-%08x%08x", getpid(),
                            g_random_int(), g_random_int());
    if (preload->socket < 0 ||
        setsockopt(preload->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(preload->socket, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 1 + length) != 0)
        return hl_fail_errno(error, "cannot make a socket for the program to report to");

    g_autofree char *path = hl_find_agent(name, error);
    if (!path)
        return FALSE;
    /* LD_PRELOAD has no quoting. */
    if (strpbrk(path, " :$")) {
        if ((preload->library = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return hl_fail_errno(error, "cannot open %s", path);
        g_free(path);
        path = g_strdup_printf("/proc/%d/fd/%d", getpid(), preload->library);
    }
    g_autofree char *list = g_strjoin(":", path, g_environ_getenv(*environment, "LD_PRELOAD"), NULL);
    *environment = g_environ_setenv(*environment, "LD_PRELOAD", list, TRUE);
    *environment = g_environ_setenv(*environment, HL_AGENT_SOCKET_VARIABLE, socket_name, TRUE);
    return TRUE;
}

void hl_preload_clear(HlPreload *preload)
{
    if (preload->socket >= 0)
        close(preload->socket);
    if (preload->library >= 0)
        close(preload->library);
    *preload = (HlPreload){-1, -1};
}

/* A file that could shrink would fault in our hands. */
static HlAgentRing *map_ring(int fd)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 ||
        status.st_size != sizeof(HlAgentRing))
        return NULL;
    void *ring = mmap(NULL, sizeof(HlAgentRing), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

HlAgentRing *hl_preload_accept(HlPreload *preload, guint32 *pid)
{
    for (;;) {
        struct ucred sender = {0};
        int fd = -1;
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sender) + CMSG_SPACE(sizeof fd)];
        struct msghdr message = {.msg_control = control,
                                 .msg_controllen = CMSG_SPACE(sizeof sender) + CMSG_LEN(sizeof fd)};
        if (recvmsg(preload->socket, &message, MSG_CMSG_CLOEXEC) < 0)
            return NULL;
        for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
            if (part->cmsg_type == SCM_CREDENTIALS)
                memcpy(&sender, CMSG_DATA(part), sizeof sender);
            else if (part->cmsg_type == SCM_RIGHTS)
                memcpy(&fd, CMSG_DATA(part), sizeof fd);
        }
        if (fd < 0)
            continue;
        /* A program that root starts may go on as another user. */
        HlAgentRing *ring = sender.uid == getuid() || getuid() == 0 ? map_ring(fd) : NULL;
        close(fd);
        *pid = (guint32)sender.pid;
        if (ring)
            return ring;
    }
}
