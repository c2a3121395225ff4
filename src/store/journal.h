/* SQLite's rollback journal, which a recorder leaves if it is killed in the middle of a commit. */
#pragma once

#include <glib.h>

#define HL_JOURNAL_SUFFIX "-journal"

/* The database as it was before that commit. */
GBytes *hl_journal_undo(GBytes *database, GBytes *journal);
