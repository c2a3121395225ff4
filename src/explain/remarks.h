/* Optimisation remarks: what a compiler said of the loops that it did not vectorise, and of the calls that it
 * did not inline. A remark names only a file and a line, which may be those of inlined library code. */
#pragma once

#include <glib.h>

typedef enum { HL_REMARK_VECTORISER, HL_REMARK_INLINER } HlRemarkPass;

typedef struct {
    HlRemarkPass pass;
    const char *file; /* as the compiler spelled it, which may be relative */
    guint32 line;
    const char *text;
} HlRemark;

typedef struct HlRemarks HlRemarks;

/* From all that rustc, Clang or GCC printed. Lines that are no remarks are passed over. */
HlRemarks *hl_remarks_parse(const char *messages);
void hl_remarks_free(HlRemarks *remarks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRemarks, hl_remarks_free)

/* Appends those (HlRemark) of the pass at that line, unless `found` has them. `file` may be NULL. */
void hl_remarks_find(const HlRemarks *remarks, HlRemarkPass pass, const char *file, guint32 line,
                     GPtrArray *found);

/* Those remarks in a form that hl_remarks_parse reads. */
GString *hl_remarks_print(GPtrArray *found);
