/* An inquiry is one run of `hotloupe explain`: it gathers the code, the remarks and the model for some
 * functions of a recording or of a target, and holds their Explanation. */
#pragma once

#include "explain/rebuild.h"
#include "explain/trial.h"
#include "search/survey.h"

typedef struct {
    HlExplanation *explanation;
    HlRemarksOutcome remarks;
    HlTrial trial;

    const HlContext *context;
    HlDisassembler *disassembler;
    HlRememberedTarget *remembered;
    HlSurvey *survey;           /* of a whole target, or NULL */
    GPtrArray *generated;       /* HlVariantListings, which keep a JIT's code alive */
    GArray *copies;             /* HlCopy */
    GHashTable *special_builds; /* by HlFunction: how it came to be compiled, if not as in the program */
} HlInquiry;

HlInquiry *hl_inquiry_new(const HlContext *context, GError **error);
void hl_inquiry_free(HlInquiry *inquiry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlInquiry, hl_inquiry_free)

/* Where the remarks on a recording come from. All zeros is the target that hotloupe remembers, if there is
 * one. */
typedef struct {
    gboolean is_forbidden;
    const HlTargetRequest *named;
} HlRebuildChoice;

/* Of `rows`, a table of functions that is not empty: the hottest whose source the user could change, if its
 * own code takes a notable share. Otherwise hl_function_to_look_into. */
guint32 hl_function_to_explain(const HlReading *reading, GArray *rows);

/* The id (guint32) of that function, or of the hottest one that has machine code; or those of all the hot
 * ones. */
GArray *hl_hot_functions(const HlReading *reading, const HlCosts *costs, gboolean wants_all, GError **error);

/* Explains the `functions` (guint32) of a reading. */
gboolean hl_inquire_into_recording(HlInquiry *inquiry, const HlReading *reading, const HlCosts *costs,
                                   GArray *functions, HlRebuildChoice rebuild, GError **error);

/* These two explain functions from their code alone, with the remarks of the builds that the search has made.
 * This one takes a range of the result's matches, and borrows the result. */
gboolean hl_inquire_into_matches(HlInquiry *inquiry, HlTarget *target, const HlSearchResult *result,
                                 HlRange matches, GError **error);

/* This one takes all of the user's functions. */
gboolean hl_inquire_into_target(HlInquiry *inquiry, HlTarget *target, GError **error);
