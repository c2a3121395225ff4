/* Counts the program's read and write calls, from /proc/PID/io. */
#pragma once

#include "record/recorder.h"

typedef struct {
    guint64 read_bytes;
    guint64 write_bytes;
    guint64 read_calls;
    guint64 write_calls;
} HlIoCounts;

/* Zeros if the process may not be read. */
HlIoCounts hl_io_counts_read(guint32 pid);

/* Brings the run's figures up to date. `before` is what the subject had done when the recording began. Gives
 * the number of processes that it has read. */
guint hl_io_counts_update(HlRecording *recording, const HlIoCounts *before);
