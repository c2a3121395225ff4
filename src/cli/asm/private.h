/* What the parts of `hotloupe asm` share. */
#pragma once

#include "cli/functions.h"
#include "search/search.h"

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

HlSearchOptions hl_asm_search_options(const HlAsm *job);

/* These add to the command's output. */
gboolean hl_asm_show_function(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_show_all(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_cross_check(const HlAsm *job, HlTarget *target, GError **error);
gboolean hl_asm_show_columns(const HlAsm *job, GError **error);
gboolean hl_asm_show_variants(const HlAsm *job, HlTarget *target, const HlSearchResult *result,
                              const HlMatch *match, GError **error);
gboolean hl_asm_show_diff(const HlAsm *job, HlTarget *target, const HlSearchResult *result,
                          const HlMatch *match, GError **error);

/* Under --watch, notes the files on which the target depends. */
void hl_asm_note_inputs(const HlAsm *job, const HlTarget *target);

/* Calls `show` again whenever an input is saved. Returns only on an error that no edit can mend. */
gboolean hl_asm_watch(HlAsm *job, gboolean (*show)(const HlAsm *job, GError **error), GError **error);
