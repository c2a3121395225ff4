/* From what the user named to the program that is recorded. */
#pragma once

#include "target/target.h"

/* All zeros is the target's usual build. */
typedef struct {
    gboolean keeps_calls;    /* the program is rebuilt without inlining `real_calls` */
    char *const *real_calls; /* the patterns of hl_no_inline_resolve */
} HlProgramChoice;

/* The usual build's target is remembered, so that `explain` can build it again. */
HlProgram *hl_program_to_record(const HlTargetRequest *request, HlProgramChoice choice,
                                const HlContext *context, GError **error);
