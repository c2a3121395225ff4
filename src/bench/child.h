/* A process that is being timed, and Ctrl-C meanwhile. */
#pragma once

#include "base/process.h"
#include "bench/measurement.h"
#include "target/target.h"

/* From now on SIGINT and SIGTERM do not end us, but make the descriptor readable. */
int hl_interrupts_open(void);
gboolean hl_is_interrupted(int interrupts);
/* Gives whether it was interrupted, and forgets that. */
gboolean hl_interrupts_take(int interrupts);
void hl_interrupts_close(int interrupts);

/* All zeros is none. */
typedef struct {
    const HlProgram *program;
    int interrupts;
    HlProcess process;
    int pid_fd;
    int errors; /* a file with the end of its standard error, or -1 */
} HlChild;

/* Where the child's output goes, and what it gets as its descriptors 3 and 4. 0 is nothing. */
typedef struct {
    int output;
    int requests;
    int replies;
    int errors; /* with 0 it is kept, to be quoted if the child fails */
} HlChildFiles;

/* Borrows the program. Its input is its `input`, or /dev/null. */
gboolean hl_child_start(HlChild *child, const HlProgram *program, HlChildFiles files, int interrupts,
                        GError **error);

/* Until `fd` can be read. FALSE if the child ends first, or at Ctrl-C. */
gboolean hl_child_await(const HlChild *child, int fd);

gboolean hl_child_has_ended(const HlChild *child);

/* Whether anything of its standard error was kept. */
gboolean hl_child_has_written_errors(const HlChild *child);

/* Waits for its end. FALSE with no error at Ctrl-C. Unless it `may_fail`, a status other than 0 is an error
 * that quotes what it said. */
gboolean hl_child_finish(HlChild *child, gboolean may_fail, HlTiming *timing, GError **error);

/* Ends it now, if there is one. */
void hl_child_kill(HlChild *child);

/* Starts and finishes. */
gboolean hl_child_run(const HlProgram *program, int interrupts, gboolean may_fail, HlTiming *timing,
                      GError **error);

/* The same, but gives its standard output. */
GBytes *hl_child_capture(const HlProgram *program, int interrupts, HlTiming *timing, GError **error);
