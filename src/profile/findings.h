/* Findings: the few lines that are worth changing, each with its figures and its fix. */
#pragma once

#include "profile/sites.h"

typedef struct {
    const char *kind;
    HlSitePlace place;
    char *text;    /* what was seen, and on a second line what to do */
    double weight; /* the share of the run that it concerns */
} HlFinding;

/* HlFinding, weightiest first. `sites` is NULL for a profile that is not of the heap. */
GArray *hl_findings(const HlReading *reading, const HlSites *sites);

/* The part of hl_findings that is for CPU profiles. */
void hl_find_allocator_time(const HlReading *reading, GArray *findings);

/* The part of hl_findings that is for a managed heap. */
void hl_find_managed_allocations(const HlSites *sites, GArray *findings);

/* The part of hl_findings that is for wall profiles. */
void hl_find_waits(const HlReading *reading, GArray *findings);

gboolean hl_is_allocator(const HlProfile *profile, guint32 function);
