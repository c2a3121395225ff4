/* What the parts of `hotloupe asm` share. */
#pragma once

#include "cli/functions.h"
#include "target/target.h"

/* The values of --tier. */
#define HL_TIER_NAMES "final|all|full-opts|tier0|osr|tier1"
enum { HL_TIER_FINAL, HL_TIER_ALL, HL_TIER_FULL_OPTS };

typedef struct {
    HlCli *cli;
    HlTargetRequest request;
    HlListingOptions listing;
    GPtrArray *with;
    gboolean is_standalone;
    gboolean wants_diff;
    gboolean wants_callers;
    gboolean cross_checks;
    gboolean watches;
    guint callee_depth;
    HlEmit emit;
    int tier;
    HlDisassembler *disassembler;
    HlLister *lister;
    GPtrArray *inputs; /* the paths on which the result depends, for --watch; else NULL */
} HlAsm;

/* What one build holds of a function. */
typedef struct {
    char *path;
    HlModule *module;    /* NULL under --emit */
    GPtrArray *matches;  /* HlMatch; under --emit, HlExcerpt */
    const char *remark;  /* why it is from a rebuild; NULL for the real build */
    gboolean only_alone; /* the inlined copies are not to be shown */
} HlFinding;

void hl_finding_free(HlFinding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFinding, hl_finding_free)

/* Builds one unit, and opens it unless it is text. There are no matches yet. NULL with no error if that
 * build has no code to look at. */
HlFinding *hl_asm_build(const HlAsm *job, HlTarget *target, const HlUnit *unit, HlKeep keep, GError **error);

/* Climbs the ladder of builds until one has the function. */
HlFinding *hl_asm_find(const HlAsm *job, HlTarget *target, GError **error);

/* Drops the matches that are not in the target's file, unless it has none or that would drop all. */
void hl_asm_prefer_file(const HlTarget *target, GPtrArray *matches);

/* Which of the finding's matches the user means. */
gboolean hl_asm_choose(const HlAsm *job, const HlFinding *finding, HlRange *chosen, GError **error);

/* How many of the match's copies may be shown: they are the first. */
guint hl_asm_copy_count(const HlFinding *finding, const HlMatch *match);

HlListing *hl_asm_listing(const HlAsm *job, const HlFinding *finding, const HlMatch *match, guint copy,
                          GError **error);

/* These add to the result. */
gboolean hl_asm_show_match(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error);
gboolean hl_asm_show_function(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_show_all(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_show_managed(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_cross_check(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_show_columns(const HlAsm *job, GError **error);

/* Remembers the function for the next --diff, and shows the changes if this is one. */
gboolean hl_asm_diff(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error);

/* Under --watch, notes the files on which the target depends. */
void hl_asm_note_inputs(const HlAsm *job, const HlTarget *target);

/* Calls `show` again whenever an input is saved. Returns only on an error that no edit can mend. */
gboolean hl_asm_watch(HlAsm *job, gboolean (*show)(const HlAsm *job, GError **error), GError **error);
