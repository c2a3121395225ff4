/* Asks llvm-mca how each loop would run on this processor, if every load hit the cache and every branch were
 * predicted. */
#pragma once

#include "base/context.h"
#include "explain/explanation.h"

/* Fills in the predictions of the first few loops that can have one. What goes wrong, such as llvm-mca being
 * missing, becomes a note of the explanation. */
void hl_explanation_add_model(HlExplanation *explanation, const HlContext *context);

/* "dependency-chain", "port" or "front-end"; NULL for HL_LIMIT_UNKNOWN. */
const char *hl_limit_name(HlLimit limit);
