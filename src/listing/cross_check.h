/* Has every disassembler read the same code, and finds where they disagree. */
#pragma once

#include "listing/listing.h"

/* One back end's account. */
typedef struct {
    const char *name;
    HlDisassembler *disassembler;
    char *absence; /* why it takes no part, or NULL */
    guint64 instructions;
} HlDecoderResult;

/* A place where the accounts part: in an instruction's length or its target. Spelling does not count. */
typedef struct {
    const HlFunction *function;
    guint64 address;
    GPtrArray *texts; /* for each decoder; NULL where it is absent */
    GArray *sizes;    /* guint8, for each decoder */
} HlDisagreement;

typedef struct {
    GArray *decoders;
    GArray *disagreements;
    GHashTable *checked; /* HlBody */
} HlCrossCheck;

/* Among the back ends that the settings name. */
HlCrossCheck *hl_cross_check_new(const HlContext *context, HlSyntax syntax, GError **error);
void hl_cross_check_free(HlCrossCheck *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCrossCheck, hl_cross_check_free)

/* A body that was checked before is passed over. */
void hl_cross_check_body(HlCrossCheck *check, HlBody *body);

/* After the bodies: fails unless two back ends have read them. */
gboolean hl_cross_check_is_possible(const HlCrossCheck *check, GError **error);
