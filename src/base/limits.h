/* What a profile may not pass, whoever made it; docs/limits.md is the reference. */
#pragma once

#include <glib.h>

#define HL_MAX_INPUT_SIZE ((guint64)64 * 1000 * 1000 * 1000)
#define HL_MAX_INFLATED_INPUT_SIZE ((guint64)4 * 1000 * 1000 * 1000)
#define HL_MAX_LINE_LENGTH ((gsize)32 * 1000 * 1000)
#define HL_MAX_NAME_LENGTH ((gsize)1000 * 1000)
#define HL_MAX_STACK_DEPTH 1000000
#define HL_MAX_METRICS 64

/* No sum or product of such values overflows a double. */
#define HL_MAX_VALUE 1e100

#define HL_MAX_EXPANSION 500
#define HL_FREE_EXPANSION ((guint64)64 * 1000 * 1000)

/* The most that `size` stored bytes may stand for, by compression or by naming one thing many times. */
static inline guint64 hl_expansion_limit(guint64 size)
{
    return MAX(HL_FREE_EXPANSION, HL_MAX_EXPANSION * size);
}
