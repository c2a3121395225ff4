/* The search for a function in a target.
 *
 * An optimised build may have a function as a symbol, only as inlined copies, or not at all. So a search may
 * take several builds, and its result says which build the code is from. */
#pragma once

#include "listing/listing.h"
#include "module/find.h"
#include "target/target.h"

/* All zeros takes the real build's code in whatever form it has. */
typedef struct {
    HlEmit emit;
    gboolean wants_standalone; /* the function alone, from a rebuild if the real build has only inlined it */
    /* If it is set, copies that are mere remnants, such as a folded constant, do not end the search. */
    HlLister *remnant_lister;
} HlSearchOptions;

/* What one build holds of a function. */
typedef struct {
    char *path;
    HlModule *module;    /* NULL if the build is a compiler's text, or the code is generated */
    GPtrArray *matches;  /* HlMatch. Those of generated code have no copies: see generated.h */
    GPtrArray *excerpts; /* HlExcerpt, in place of `matches`, with an `emit` other than HL_EMIT_CODE */
    const char *remark;  /* why it is from a rebuild; NULL for the real build */
    gboolean only_alone; /* the inlined copies are not to be shown */
    gboolean is_generated;
    char *types;          /* of generated code: the arguments of a generic that were named */
    HlTarget *own_target; /* if one was opened for this search alone; else NULL */
} HlSearchResult;

void hl_search_result_free(HlSearchResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSearchResult, hl_search_result_free)

/* Finds the function that the target's request names. There is at least one match or excerpt. */
HlSearchResult *hl_search_function(HlTarget *target, const HlSearchOptions *options, GError **error);

/* Builds one unit, and opens it unless it is text. There are no matches yet. NULL with no error if that build
 * has no code to look at. */
HlSearchResult *hl_search_build(HlTarget *target, const HlUnit *unit, HlKeep keep,
                                const HlSearchOptions *options, GError **error);

/* Drops the matches that are not in the target's file, unless it has none or that would drop all. */
void hl_search_prefer_file(const HlTarget *target, GPtrArray *matches);

/* How many of the match's copies may be shown: they are the first. */
guint hl_search_copy_count(const HlSearchResult *result, const HlMatch *match);

/* The listing of one of those copies, labelled if it is from a rebuild. */
HlListing *hl_search_listing(const HlSearchResult *result, const HlMatch *match, guint copy, HlLister *lister,
                             GError **error);
