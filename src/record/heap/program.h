/* What is found out about a program before its heap is recorded. */
#pragma once

#include "base/sink.h"

/* Gives whether the program cannot load the agent, and then has warned. */
gboolean hl_warn_of_unwatchable_program(const char *path, HlSink *sink);
