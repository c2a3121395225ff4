/* Processes that outlive the program which started them, as when it makes itself a daemon. */
#pragma once

#include "record/recorder.h"

/* Call this when the program has ended, before the last flush. It names each such process in a warning. */
void hl_warn_of_survivors(const HlCollector *collector, gpointer state, HlRecording *recording);
