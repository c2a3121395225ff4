/* What every layer is handed from the command line. Its parts outlive all that is made with them. */
#pragma once

#include "base/error.h"
#include "base/settings.h"
#include "base/sink.h"

typedef struct {
    HlSink *sink;
    HlSettings *settings;
    /* What is being made will be passed on, and a stranger's profile may name any file here as source. */
    gboolean withholds_local_source;
} HlContext;
