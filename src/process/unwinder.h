/* Walks a copied stack, with call-frame rows cached by location. */
#pragma once

#include "profile/profile.h"
#include "unwind/walk.h"

/* The location of an address. Outside all code that is HL_NO_ID, unless it `is_leaf`. */
typedef guint32 (*HlLocateFunc)(gpointer data, guint64 address, gboolean is_leaf);

typedef struct {
    GArray *locations; /* guint32: of the last walk, innermost first */

    const HlProfile *profile;
    GArray *rows;
    HlLocateFunc locate;
    gpointer data;
} HlUnwinder;

void hl_unwinder_init(HlUnwinder *unwinder, const HlProfile *profile);
void hl_unwinder_clear(HlUnwinder *unwinder);

/* Gives whether the walk reached the thread's first frame. */
gboolean hl_unwind(HlUnwinder *unwinder, const HlWalk *leaf, HlLocateFunc locate, gpointer data);
