/* A runner knows one way of timing what is in a program. A new harness is a new row in runner.c. */
#pragma once

#include "bench/child.h"
#include "bench/steps.h"

typedef struct HlRunner HlRunner;

/* One side of a race. */
typedef struct {
    const HlRunner *runner;
    HlProgram *program; /* owned, as is `prepare` */
    HlProgram *prepare; /* to run before each slice; may be NULL */
    gboolean may_fail;
    const char *benchmark; /* as the runner listed it; for a command, its name */
    HlResult *result;
    const char *output; /* of a command: the value of --output, or NULL */
    guint rival;        /* it is also compared with the candidate at this index, unless that is 0 */
    guint32 survivor;   /* a process that a run of a command has left behind, or 0 */
    char *method;       /* the C# method that it is, as hl_target_generate takes it; or NULL */
    gboolean returns_nothing;

    int interrupts;
    gpointer state; /* the runner's, from its first slice until `rest` */
} HlCandidate;

/* A function that gives FALSE or NULL with no error was interrupted. */
struct HlRunner {
    const char *name;
    const char *marks[3];     /* a program that holds one of these texts has this harness */
    gboolean is_in_tests_too; /* so a program in which it lists no benchmark is timed as a whole */
    gboolean knows_cpu_time;
    /* The names of the program's benchmarks. NULL in the row if the whole program is what is timed. */
    GPtrArray *(*list)(const HlProgram *program, int interrupts, GError **error);
    /* Measures for a short while. */
    gboolean (*slice)(HlCandidate *candidate, HlTiming *timing, GError **error);
    /* After the last slice; may be NULL. */
    void (*rest)(HlCandidate *candidate);
    /* For a recorder: a program that runs only this benchmark, for about `duration`, or with 0 `iterations`
     * times. */
    HlProgram *(*alone)(const HlCandidate *candidate, guint64 duration, guint iterations);
    /* For counting instructions, if it has a `list`: a program that runs only this benchmark, and which steps
     * of its run were the iterations. The clock that steps is CPU time if the harness knows that. See
     * steps.h. */
    HlProgram *(*stepped)(HlCandidate *candidate, GError **error);
    gboolean (*find_steps)(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error);
    /* Matches a frame that is on the stack while the benchmark runs, in a harness that can run it only once
     * or for a time. NULL where any number of iterations can be asked for. */
    const char *focus;
    /* If the focus takes in some of the harness too: how the names of its functions start. */
    const char *harness_prefix;
    /* For `asm`: the function that holds the timed loop is this prefix and the benchmark's name. With NULL it
     * is the `focus`. */
    const char *function_prefix;
    /* An object for each benchmark, under its name. Suite.cs has their keys. May be NULL. */
    struct json_object *(*describe)(const HlProgram *program, int interrupts, GError **error);
};

extern const HlRunner hl_command_runner;
extern const HlRunner hl_criterion_runner;
extern const HlRunner hl_divan_runner;
extern const HlRunner hl_google_runner;
extern const HlRunner hl_libtest_runner;
extern const HlRunner hl_harness_runner; /* for any program that speaks the protocol of docs/bench.md */
extern const HlRunner hl_dotnet_runner;  /* for the harness of C#, which speaks it too */

/* The runner of that name, or with NULL the one that the program's file shows. */
const HlRunner *hl_runner_find(const char *name, const HlProgram *program, GError **error);

/* The name of the harness that the file holds, also if it has no runner; or NULL. */
const char *hl_harness_in_file(const char *path);

/* Runs the candidate's `prepare`, if it has one. */
gboolean hl_candidate_prepare(const HlCandidate *candidate, int interrupts, GError **error);

/* For runners: the lines that the program prints. */
GStrv hl_runner_read(const HlProgram *program, int interrupts, HlTiming *timing, GError **error);

/* For runners: the names in a list such as libtest's, whose lines are "NAME: benchmark". */
GPtrArray *hl_runner_names_in(GStrv lines);

/* The same for the list that the program prints when it is given `words`. */
GPtrArray *hl_runner_list_as_libtest(const HlProgram *program, char *const *words, int interrupts,
                                     GError **error);

/* For runners: the lines that the program prints when it is given `words`. */
GStrv hl_runner_ask(const HlProgram *program, char *const *words, int interrupts, GError **error);

/* For runners whose harness writes files: the candidate's own folder, which `rest` removes. */
const char *hl_runner_folder(HlCandidate *candidate, GError **error);
void hl_runner_remove_folder(HlCandidate *candidate);

void hl_program_set_variable(HlProgram *program, const char *name, const char *value);
