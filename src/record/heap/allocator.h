/* Tells from a program's file whether its allocations can be watched. */
#pragma once

#include "base/sink.h"

/* Warns where they may not be, with the cure. TRUE if they certainly cannot. */
gboolean hl_warn_of_hidden_allocator(const char *path, HlSink *sink);
