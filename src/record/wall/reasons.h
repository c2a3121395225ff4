/* Tells from a blocked thread's system call why it waits, and for what. */
#pragma once

#include "record/wall/sockets.h"
#include "record/wall/variables.h"

/* Where the names of the things that threads wait for come from. */
typedef struct {
    HlVariables *variables;
    HlSockets *sockets;
} HlObjectNames;

/* Gives the id of the wait in `profile`. */
guint32 hl_describe_wait(HlProfile *profile, const HlObjectNames *names, HlTask *task,
                         const HlSystemCall *call);
