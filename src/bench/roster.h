/* A roster names the programs of a project that were measured, so that one which is later deleted is missed.
 * The baselines cannot show that: each is found through its own program. */
#pragma once

#include "target/target.h"

/* The labels of the units that the target had in the baseline `name`, or with NULL in the last run. It is
 * empty if there was none. */
GStrv hl_roster_read(const HlTarget *target, const char *name);

/* What hl_roster_write needs of a target. */
typedef struct {
    char *folder;
    char *text;
} HlRoster;

HlRoster hl_roster_of(const HlTarget *target);
void hl_roster_clear(HlRoster *roster);

/* As that of the last run, and also as `name` unless that is NULL. */
gboolean hl_roster_write(const HlRoster *roster, const char *name, GError **error);
