/* What every layer is handed from the command line. Both parts outlive all that is made with them. */
#pragma once

#include "base/error.h"
#include "base/settings.h"
#include "base/sink.h"

typedef struct {
    HlSink *sink;
    HlSettings *settings;
} HlContext;
