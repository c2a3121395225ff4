/* A table of the system calls that block, and of the argument that says what each one waits for. */
#include "record/wall/reasons.h"

#include "record/wall/futex.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A server may see new peers, files and threads for ever. Beyond this many, waits keep only their reason. */
#define MOST_DISTINCT_WAITS 20000

/* What a call's arguments tell. */
typedef enum {
    NOTHING,
    DESCRIPTOR,
    PATH,
    FUTEX,
    POLL_SET,     /* an array of struct pollfd, and its length */
    SELECT_SET,   /* the number of descriptors */
    CHILD_ID,     /* as for wait4 */
    TYPED_ID,     /* as for waitid */
    FILE_COMMAND, /* as for fcntl */
} Operand;

typedef struct {
    gint64 number;
    HlWaitReason reason;
    Operand operand;
    guint argument; /* the index of the operand */
    gboolean is_output;
} Call;

static const Call calls[] = {
    {SYS_futex, HL_WAIT_FUTEX, FUTEX},
    {SYS_nanosleep, HL_WAIT_SLEEP},
    {SYS_clock_nanosleep, HL_WAIT_SLEEP},

    {SYS_read, HL_WAIT_IO, DESCRIPTOR},
    {SYS_readv, HL_WAIT_IO, DESCRIPTOR},
    {SYS_pread64, HL_WAIT_IO, DESCRIPTOR},
    {SYS_preadv, HL_WAIT_IO, DESCRIPTOR},
    {SYS_preadv2, HL_WAIT_IO, DESCRIPTOR},
    {SYS_recvfrom, HL_WAIT_IO, DESCRIPTOR},
    {SYS_recvmsg, HL_WAIT_IO, DESCRIPTOR},
    {SYS_recvmmsg, HL_WAIT_IO, DESCRIPTOR},
    {SYS_accept, HL_WAIT_IO, DESCRIPTOR},
    {SYS_accept4, HL_WAIT_IO, DESCRIPTOR},
    {SYS_getdents64, HL_WAIT_IO, DESCRIPTOR},
    {SYS_ioctl, HL_WAIT_IO, DESCRIPTOR},
    {SYS_splice, HL_WAIT_IO, DESCRIPTOR},
    {SYS_tee, HL_WAIT_IO, DESCRIPTOR},
    {SYS_readahead, HL_WAIT_IO, DESCRIPTOR},
    {SYS_mq_timedreceive, HL_WAIT_IO, DESCRIPTOR},
    {SYS_msgrcv, HL_WAIT_IO},
    {SYS_io_getevents, HL_WAIT_IO},
    {SYS_openat, HL_WAIT_IO, PATH, 1},
    {SYS_newfstatat, HL_WAIT_IO, PATH, 1},
    {SYS_statx, HL_WAIT_IO, PATH, 1},
    {SYS_execve, HL_WAIT_IO},

    {SYS_write, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_writev, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_pwrite64, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_pwritev, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_pwritev2, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_sendto, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_sendmsg, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_sendmmsg, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_sendfile, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_connect, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_fsync, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_fdatasync, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_syncfs, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_fallocate, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_ftruncate, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_mq_timedsend, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
    {SYS_copy_file_range, HL_WAIT_IO, DESCRIPTOR, 2, .is_output = TRUE},
    {SYS_unlinkat, HL_WAIT_IO, PATH, 1, .is_output = TRUE},
    {SYS_mkdirat, HL_WAIT_IO, PATH, 1, .is_output = TRUE},
    {SYS_renameat2, HL_WAIT_IO, PATH, 1, .is_output = TRUE},
    {SYS_close, HL_WAIT_IO, .is_output = TRUE},
    {SYS_sync, HL_WAIT_IO, .is_output = TRUE},
    {SYS_msync, HL_WAIT_IO, .is_output = TRUE},
    {SYS_msgsnd, HL_WAIT_IO, .is_output = TRUE},

    {SYS_ppoll, HL_WAIT_POLL, POLL_SET},
    {SYS_pselect6, HL_WAIT_POLL, SELECT_SET},
    {SYS_epoll_pwait, HL_WAIT_POLL},
    {SYS_io_uring_enter, HL_WAIT_POLL},

    {SYS_wait4, HL_WAIT_CHILD, CHILD_ID},
    {SYS_waitid, HL_WAIT_CHILD, TYPED_ID},
    /* These block until a child that shares our memory has executed its program. */
    {SYS_clone, HL_WAIT_CHILD},
    {SYS_clone3, HL_WAIT_CHILD},

    {SYS_flock, HL_WAIT_LOCK, DESCRIPTOR},
    {SYS_fcntl, HL_WAIT_LOCK, FILE_COMMAND},
    {SYS_semop, HL_WAIT_LOCK},
    {SYS_semtimedop, HL_WAIT_LOCK},

#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, HL_WAIT_POLL},
#endif
#ifdef SYS_futex_waitv
    {SYS_futex_waitv, HL_WAIT_FUTEX},
#endif
#ifdef SYS_sync_file_range
    {SYS_sync_file_range, HL_WAIT_IO, DESCRIPTOR, .is_output = TRUE},
#endif
/* Newer architectures have only the calls that replaced these. */
#ifdef SYS_poll
    {SYS_poll, HL_WAIT_POLL, POLL_SET},
    {SYS_select, HL_WAIT_POLL, SELECT_SET},
    {SYS_epoll_wait, HL_WAIT_POLL},
    {SYS_vfork, HL_WAIT_CHILD},
    {SYS_open, HL_WAIT_IO, PATH},
    {SYS_stat, HL_WAIT_IO, PATH},
    {SYS_unlink, HL_WAIT_IO, PATH, .is_output = TRUE},
    {SYS_mkdir, HL_WAIT_IO, PATH, .is_output = TRUE},
    {SYS_rename, HL_WAIT_IO, PATH, .is_output = TRUE},
#endif
};

static const Call *find_call(const HlSystemCall *call)
{
    /* A 32-bit process numbers its calls differently. */
    if (call->sp <= G_MAXUINT32 && call->pc <= G_MAXUINT32)
        return NULL;
    for (guint i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i].number == call->number)
            return &calls[i];
    return NULL;
}

static char *read_path(const HlTask *task, guint64 address)
{
    char path[PATH_MAX];
    gsize size = hl_task_read_memory(task, address, path, sizeof path);
    return size && path[0] ? g_strndup(path, size) : NULL;
}

/* /proc gives a file's path, or a kind and a number, as in "pipe:[4711]". NULL if the descriptor is closed.
 */
static char *name_descriptor(const HlObjectNames *names, const HlTask *task, int fd)
{
    static const char anonymous[] = "anon_inode:";
    static const char socket[] = "socket:[";
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/fd/%d", task->pid, task->tid, fd);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (target && g_str_has_prefix(target, anonymous))
        return g_strdup(target + strlen(anonymous));
    if (!target || !g_str_has_prefix(target, socket))
        return g_steal_pointer(&target);
    guint32 inode = (guint32)g_ascii_strtoull(target + strlen(socket), NULL, 10);
    char *name = hl_sockets_name(names->sockets, task, fd, inode);
    return name ? name : g_steal_pointer(&target);
}

/* A poll of one descriptor is a read or a write with a time-out, and worth a name. */
static char *name_polled_descriptor(const HlObjectNames *names, const HlTask *task, const HlSystemCall *call,
                                    HlWait *wait)
{
    struct pollfd polled;
    if ((guint32)call->arguments[1] != 1 ||
        hl_task_read_memory(task, call->arguments[0], &polled, sizeof polled) != sizeof polled)
        return NULL;
    wait->is_output = (polled.events & POLLOUT) != 0;
    return name_descriptor(names, task, polled.fd);
}

/* A wait for any child is for a known one if there is only one. */
static guint32 find_awaited_child(HlTask *task, gint32 pid)
{
    if (pid > 0)
        return (guint32)pid;
    g_autoptr(GArray) children = hl_task_read_children(task);
    return children->len == 1 ? *hl_at(children, guint32, 0) : 0;
}

/* Completes `wait`, and gives the name of its object or NULL. */
static char *read_operand(const Call *known, const HlObjectNames *names, HlTask *task,
                          const HlSystemCall *call, HlWait *wait)
{
    guint64 operand = call->arguments[known->argument];
    guint32 second = (guint32)call->arguments[1];
    switch (known->operand) {
    case DESCRIPTOR:
        return name_descriptor(names, task, (int)operand);
    case PATH:
        return read_path(task, operand);
    case FUTEX:
        *wait = hl_futex_wait(task, call);
        return hl_variables_name(names->variables, task->pid, operand);
    case POLL_SET:
        if (second == 0)
            wait->reason = HL_WAIT_SLEEP;
        return name_polled_descriptor(names, task, call, wait);
    case SELECT_SET:
        if ((guint32)operand == 0)
            wait->reason = HL_WAIT_SLEEP;
        return NULL;
    case CHILD_ID:
        wait->holder = find_awaited_child(task, (gint32)operand);
        return NULL;
    case TYPED_ID:
        wait->holder = find_awaited_child(task, (guint32)operand == P_PID ? (gint32)second : 0);
        return NULL;
    case FILE_COMMAND:
        if (second != F_SETLKW && second != F_OFD_SETLKW)
            wait->reason = HL_WAIT_IO;
        return name_descriptor(names, task, (int)operand);
    default:
        return NULL;
    }
}

guint32 hl_describe_wait(HlProfile *profile, const HlObjectNames *names, HlTask *task,
                         const HlSystemCall *call)
{
    const Call *known = find_call(call);
    if (!known)
        return hl_profile_intern_wait(profile, (HlWait){HL_WAIT_OTHER});
    HlWait wait = {known->reason, .is_output = known->is_output};
    g_autofree char *object = read_operand(known, names, task, call, &wait);
    g_autofree char *valid = object ? g_utf8_make_valid(object, -1) : NULL;
    wait.object = valid;
    if (profile->waits->len >= MOST_DISTINCT_WAITS)
        wait = (HlWait){wait.reason, .is_output = wait.is_output};
    return hl_profile_intern_wait(profile, wait);
}
