/* Tells from a blocked thread's system call why it waits, and for what. */
#pragma once

#include "record/wall/task.h"
#include "record/wall/variables.h"

/* Gives the id of the wait in `profile`. */
guint32 hl_describe_wait(HlProfile *profile, HlVariables *variables, HlTask *task, const HlSystemCall *call);
