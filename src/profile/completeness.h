/* The one verdict on whether a profile holds all that its run did.
 *
 * A gap is something that the recorder knows it did not see. Every headline says so when there is one, and no
 * budget or gate passes then. The warning that a recorder gives has the details, and its kind names the gap.
 */
#pragma once

#include "profile/profile.h"

/* The bits of HlRun's `gaps`. These values are stored in recordings. */
typedef enum {
    HL_GAP_PROGRAM = 1 << 0,   /* the program itself could not be watched */
    HL_GAP_PROCESSES = 1 << 1, /* some of its processes could not, or not to their end */
    HL_GAP_EVENTS = 1 << 2,    /* single events of an exact metric were lost */
    HL_GAP_CPU_TIME = 1 << 3,  /* the samples fall short of the CPU time that the kernel counted */
    HL_GAP_MEMORY = 1 << 4,    /* the allocations fall short of the resident memory */
    HL_GAP_JIT_CODE = 1 << 5,  /* the code that a runtime generated */
    HL_GAP_MANAGED_HEAP = 1 << 6,
} HlGap;

/* The gap that a warning of this kind tells of, or 0. */
HlGap hl_gap_of_warning(const char *kind);

/* What the profile lacks, in a few words for a headline: "44% of the CPU time, some processes". NULL if the
 * run was fully seen. */
char *hl_profile_gaps(const HlProfile *profile);
