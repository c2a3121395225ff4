/* A Listing: one copy of a function, decoded, with labels, named operands, source lines and perhaps costs. */
#pragma once

#include "flow/decode.h"
#include "profile/costs.h"

/* The strings and functions here belong to the listing or its module. */
typedef struct {
    guint64 address;
    const guint8 *bytes;
    guint8 size;
    const char *text;          /* with labels and names in place of addresses */
    const char *comment;       /* the constant that it uses, or NULL */
    const char *callee;        /* the function that it calls or jumps to, or NULL */
    const char *table_targets; /* of a jump through a table: ".L3, .L4"; else NULL */
    HlMeaning meaning;
    guint32 label; /* it is .L<label>; 0 if nothing jumps here */

    /* The innermost frame that is worth showing, and the library function inlined there, if any. */
    const HlFunction *function;
    const char *file;
    guint32 line;
    const HlFunction *library;

    guint32 gap;          /* instructions of the host between the one before and this */
    guint32 gap_label;    /* of the jumps that land among those */
    gboolean starts_part; /* the first of a cold part */
    gboolean starts_block;
    HlCost cost;
} HlInstruction;

/* By instruction: `last` jumps back to `first`. */
typedef struct {
    guint first;
    guint last;
} HlLoop;

typedef struct {
    const char *file;
    guint32 line;
    const char *text; /* NULL if the source cannot be had */
    guint instructions;
    HlCost cost;
} HlListedLine;

/* A note at one instruction, and at a source line. Every view of a listing draws these. */
typedef struct {
    guint64 address;
    const char *file;
    guint32 line;
    const char *kind;
    const char *headline; /* a few words */
    char *text;           /* all of it, in sentences */
} HlAnnotation;

/* An empty array of HlAnnotation, which frees their texts. */
GArray *hl_annotations_new(void);

typedef struct {
    HlModule *module;
    HlCopy copy;
    const HlFunction *function;
    const char *origin;     /* "symbol", "inlined", "rebuilt" or "jit" */
    const char *remark;     /* what a reader must know of that origin, or NULL */
    const HlFunction *host; /* the physical function of an inlined copy, else NULL */
    const HlScope *scope;   /* has the call site of an inlined copy */
    const char *runtime;    /* these two are NULL but for a JIT's code */
    const char *tier;
    const char *disassembler;
    const HlArch *arch;
    GArray *instructions; /* HlInstruction */
    GArray *loops;        /* HlLoop, shortest first */
    GArray *lines;        /* HlListedLine: all the function's own in order, then those inlined into it */
    GArray *annotations;  /* HlAnnotation; whoever has the listing may add to them */
    guint64 size;         /* bytes, without padding */
    guint count;          /* instructions, without padding */
    gboolean has_callees; /* an instruction has a cost in what it calls, if only in this same code */
    gboolean has_costs;
    HlCost cost;
    GStringChunk *strings;
} HlListing;

/* Makes listings. It keeps the last body decoded, as copies often share a host. */
typedef struct HlLister HlLister;

/* Code inlined from functions whose origin is below both `own_origin` and that of the listed function
 * counts as library code. `costs` may be NULL. Both it and the disassembler are borrowed. */
HlLister *hl_lister_new(HlDisassembler *disassembler, HlOrigin own_origin, const HlCosts *costs);
void hl_lister_free(HlLister *lister);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLister, hl_lister_free)

/* `function` is the copy's own, or one of its aliases; NULL means its own. */
HlListing *hl_listing_new(HlLister *lister, HlCopy copy, const HlFunction *function, GError **error);
void hl_listing_free(HlListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlListing, hl_listing_free)

/* The other functions (HlFunction) that have the listing's code. The caller unrefs the array. */
GPtrArray *hl_listing_same_code(const HlListing *listing);

/* The functions (HlFunction) that a JIT says it inlined into this code, without saying where. The user's own
 * come first. */
GPtrArray *hl_listing_inlined_by_jit(const HlListing *listing);

/* NULL for a line that the listing does not have. */
const HlListedLine *hl_listing_line(const HlListing *listing, const char *file, guint32 line);

/* Says that the code is not that of the real build. It borrows `remark`, which gives the reason. */
static inline void hl_listing_mark_rebuilt(HlListing *listing, const char *remark)
{
    listing->origin = "rebuilt";
    listing->remark = remark;
}
