/* Walks a copied stack, with call-frame rows cached by location. */
#pragma once

#include "profile/profile.h"
#include "unwind/walk.h"

/* The location of an address. Outside all code that is HL_NO_ID, unless it `is_leaf`. */
typedef guint32 (*HlLocateFunc)(gpointer data, guint64 address, gboolean is_leaf);

/* A copy of a range of a thread's stack. */
typedef struct {
    guint64 address;
    HlCursor bytes;
} HlStackCopy;

/* The stack that a thread was running on, and the one that it left for an alternate signal stack. Either may
 * be empty. */
typedef struct {
    HlStackCopy current;
    HlStackCopy interrupted;
} HlStackCopies;

typedef enum {
    HL_MORE_STACK_NOT_NEEDED,
    HL_MORE_STACK_UNAVAILABLE, /* there were no copies, or they disagree with the walk's own */
    HL_MORE_STACK_USED,
    HL_MORE_STACK_EXHAUSTED, /* the walk ran off the end of those copies too */
} HlMoreStackOutcome;

/* Where a walk turns when it runs off the end of its own copy of the stack. */
typedef struct {
    const HlStackCopies *(*fetch)(gpointer data); /* may give NULL */
    gpointer data;
    HlMoreStackOutcome outcome; /* set by the walk */
} HlMoreStack;

typedef struct {
    GArray *locations; /* guint32: of the last walk, innermost first */

    const HlProfile *profile;
    GArray *rows;
    GArray *first_locations; /* of the walk over the leaf's own copy, while a second walk runs */
    HlLocateFunc locate;
    gpointer data;
    HlStackCopy interrupted; /* to go on in after a signal frame */
    gboolean ran_out;        /* the walk needed memory that it has no copy of */
} HlUnwinder;

void hl_unwinder_init(HlUnwinder *unwinder, const HlProfile *profile);
void hl_unwinder_clear(HlUnwinder *unwinder);

/* Gives whether the walk reached the thread's first frame. `more` may be NULL. */
gboolean hl_unwind(HlUnwinder *unwinder, const HlWalk *leaf, HlMoreStack *more, HlLocateFunc locate,
                   gpointer data);
