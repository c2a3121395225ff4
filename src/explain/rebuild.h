/* Gets the compiler's remarks on recorded code, by building its target again.
 *
 * Only a target that the user names, or one that hotloupe remembers building here, is ever built; see
 * target/remembered.h. Remarks are used only if that build has the same instructions at the same source
 * lines. */
#pragma once

#include "explain/explain.h"
#include "target/remembered.h"

typedef enum {
    HL_REMARKS_NOT_ASKED,
    HL_REMARKS_USED,
    HL_REMARKS_OTHER_CODE, /* the build's code is not what was measured, so its remarks were left out */
    HL_REMARKS_FAILED,
} HlRemarksOutcome;

/* Builds the request's one program, and compares it with `copies` (HlCopy) of the recording. Unless the
 * outcome is HL_REMARKS_USED, it gives NULL and a warning. `remembered` is where the request is from, or
 * NULL. */
HlRemarks *hl_rebuild_for_remarks(const HlTargetRequest *request, const HlRememberedTarget *remembered,
                                  GArray *copies, HlDisassembler *disassembler, const HlContext *context,
                                  HlRemarksOutcome *outcome);

/* The remarks on that body from an earlier rebuild, which the cache has kept; or NULL. */
HlRemarks *hl_kept_remarks(const HlBody *body);
