/* The `hotloupe bench` commands that put a finding's change to the test. They are only shown, and never run.
 */
#pragma once

#include "explain/advice.h"
#include "target/target.h"

typedef struct {
    const char *folder; /* to run them in; NULL for the current one */
    const char *name;   /* TARGET */
    HlBuildOptions build;
    gboolean is_built; /* by hotloupe, which can then change its flags */
    GStrv arguments;   /* for the program; may be NULL */
} HlTrial;

/* The command that measures the program. `bench` keeps each build, and races the next one against it. With
 * advice that is a change of flags, it is two commands, of which the second has those flags. `advice` may be
 * NULL. */
char *hl_trial_command(const HlTrial *trial, const HlAdvice *advice);

/* Whether that command makes the change itself. Otherwise the user runs it before the change and after it. */
gboolean hl_trial_makes_change(const HlTrial *trial, const HlAdvice *advice);
