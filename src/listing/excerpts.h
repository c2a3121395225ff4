/* Cuts functions out of a compiler's own text: LLVM IR, or Rust's MIR. */
#pragma once

#include "module/pattern.h"

typedef struct {
    char *function;
    char *text;
    guint score; /* as from hl_pattern_score */
} HlExcerpt;

/* The HlExcerpt that answer best to the pattern. The source paths in MIR start from `root`. */
GPtrArray *hl_excerpts_find(const char *path, gboolean is_mir, const char *root, const HlPattern *pattern,
                            GError **error);
