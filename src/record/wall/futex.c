/* The kernel does not know who holds a futex, but some locks note their owner beside the futex word. We know
 * glibc's layouts, from <bits/struct_mutex.h> and <bits/struct_rwlock.h> for 64-bit processors.
 *
 * Any library may wait on any word, so a layout is believed only if all of its fields are plausible, and if
 * the owner is a thread that exists. */
#include "record/wall/futex.h"

#include <linux/futex.h>
#include <signal.h>
#include <unistd.h>

#define LOCK_PI2 13 /* it came with Linux 5.14 */

/* The value of a lock's futex word once a thread waits for it. */
#define CONTENDED 2

#define MUTEX_KIND_BITS 0x3ffU
#define RWLOCK_WRITE_LOCKED 3U /* the bits for the write phase, and for a writer that has the lock */

typedef struct {
    guint32 lock;
    guint32 count;
    guint32 owner;
    guint32 users;
    guint32 kind;
} Mutex;

typedef struct {
    guint32 readers;
    guint32 writers;
    guint32 phase_futex;   /* readers wait here */
    guint32 writers_futex; /* writers wait here */
    guint32 padding[2];
    guint32 writer;
} ReadWriteLock;

/* A lock in shared memory may be held by a thread of any process. */
static gboolean is_possible_holder(const HlTask *task, guint32 tid, gboolean is_private)
{
    if (tid == 0 || tid > FUTEX_TID_MASK)
        return FALSE;
    return is_private ? tgkill((pid_t)task->pid, (pid_t)tid, 0) == 0 : kill((pid_t)tid, 0) == 0;
}

static guint32 find_mutex_owner(const HlTask *task, guint64 address)
{
    Mutex mutex;
    if (hl_task_read_memory(task, address, &mutex, sizeof mutex) != sizeof mutex)
        return 0;
    gboolean is_locked = mutex.lock == 1 || mutex.lock == CONTENDED;
    gboolean is_plausible = mutex.users > 0 && mutex.users <= G_MAXUINT16 && !(mutex.kind & ~MUTEX_KIND_BITS);
    return is_locked && is_plausible ? mutex.owner : 0;
}

static guint32 find_writer(const HlTask *task, guint64 address)
{
    ReadWriteLock lock;
    if (hl_task_read_memory(task, address, &lock, sizeof lock) != sizeof lock)
        return 0;
    gboolean is_locked = (lock.readers & RWLOCK_WRITE_LOCKED) == RWLOCK_WRITE_LOCKED;
    gboolean futexes_agree = (lock.phase_futex & ~2U) == 1 && (lock.writers_futex & ~2U) == 1;
    return is_locked && futexes_agree && !lock.padding[0] && !lock.padding[1] ? lock.writer : 0;
}

/* 0 unless the word is part of a lock of glibc's that has one owner. */
static guint32 find_owner(const HlTask *task, guint64 address, guint32 expected)
{
    /* A robust mutex holds its owner in the futex word too. */
    if (expected & FUTEX_WAITERS) {
        Mutex mutex = {0};
        hl_task_read_memory(task, address, &mutex, sizeof mutex);
        return mutex.owner == (expected & FUTEX_TID_MASK) ? mutex.owner : 0;
    }
    if (expected == CONTENDED)
        return find_mutex_owner(task, address);
    if (expected != (CONTENDED | 1))
        return 0;
    guint32 writer = find_writer(task, address - offsetof(ReadWriteLock, phase_futex));
    return writer ? writer : find_writer(task, address - offsetof(ReadWriteLock, writers_futex));
}

HlWait hl_futex_wait(const HlTask *task, const HlSystemCall *call)
{
    guint64 address = call->arguments[0];
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    gboolean is_private = (call->arguments[1] & FUTEX_PRIVATE_FLAG) != 0;
    guint32 expected = (guint32)call->arguments[2];

    /* With priority inheritance, the kernel prescribes that the word is the owner's id. */
    if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2) {
        guint32 word = 0;
        hl_task_read_memory(task, address, &word, sizeof word);
        return (HlWait){HL_WAIT_LOCK, .holder = word & FUTEX_TID_MASK};
    }
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return (HlWait){HL_WAIT_FUTEX};

    guint32 owner = find_owner(task, address, expected);
    if (is_possible_holder(task, owner, is_private))
        return (HlWait){HL_WAIT_LOCK, .holder = owner};

    /* A join waits on the word that holds the thread's id, which the kernel clears when the thread ends. The
     * kernel's wake-up is not private. */
    gboolean is_join = !is_private && expected > (CONTENDED | 1) && expected != task->tid &&
                       is_possible_holder(task, expected, TRUE);
    return is_join ? (HlWait){HL_WAIT_THREAD, .holder = expected} : (HlWait){HL_WAIT_FUTEX};
}
