/* What the names on a stack say about a wait.
 *
 * To the kernel, a lock, a condition variable, a channel and a join are all a futex, and an event loop is a
 * poll like any other. The libraries' own function names tell them apart. */
#pragma once

#include "profile/profile.h"

typedef enum {
    /* Of a library's function: */
    HL_NAME_EXECUTOR = 1 << 0,   /* a pool or a runtime parks a thread that has no work here */
    HL_NAME_EVENT_LOOP = 1 << 1, /* it waits for whatever comes next: events, connections or signals */
    HL_NAME_CHANNEL = 1 << 2,    /* it waits to receive from a channel */
    HL_NAME_READ = 1 << 3,
    HL_NAME_WRITE = 1 << 4,
    /* Of the user's function, by the words in its name: */
    HL_NAME_SEEKS_WORK = 1 << 5,  /* such as `worker` or `Queue::pop` */
    HL_NAME_WITHIN_WORK = 1 << 6, /* such as `acquire` or `await_reply`; also a future's `get` */
} HlWaitNameFlag;

typedef struct {
    HlWaitReason reason; /* HL_WAIT_OTHER if the name gives none */
    guint flags;         /* HlWaitNameFlag */
    gboolean is_users;
} HlWaitName;

HlWaitName hl_wait_name(const HlProfile *profile, guint32 function);

gboolean hl_name_says_wait(const char *name);

/* Whether a thread of this name is one that a runtime keeps for its own chores, such as signals or timers. */
gboolean hl_is_service_thread(const char *name);
