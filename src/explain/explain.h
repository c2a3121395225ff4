/* Explains copies of functions. See explanation.h for the result, and rules.h for how findings come about. */
#pragma once

#include "explain/explanation.h"
#include "explain/remarks.h"
#include "listing/listing.h"

/* All is borrowed. */
typedef struct {
    HlOrigin own_origin;      /* functions from this origin up are the user's */
    const HlReading *reading; /* these two are NULL without a recording */
    const HlCosts *costs;
    const HlRemarks *remarks; /* may be NULL */
} HlExplainOptions;

/* Whether findings can be ranked by this reading's figures: those of bytes or of waits say nothing of loops.
 */
gboolean hl_reading_suits_explain(const HlReading *reading);

/* Whether that much is worth a word. Without a recording, everything is. */
gboolean hl_is_notable(const HlExplainOptions *options, double value);

/* Adds the loops, calls and findings of `copies` (HlCopy). Call it once for an explanation. */
gboolean hl_explain_copies(HlExplanation *explanation, const HlExplainOptions *options, GArray *copies,
                           GError **error);
