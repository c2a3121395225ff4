/* An Explanation says why some code is slow: its loops, its calls, and findings that each name a change.
 *
 * It joins four sources. The machine code is always there. A recording adds what each part cost, the
 * compiler's remarks add its reasons, and llvm-mca adds a model of each loop. Without a recording every value
 * is 0, and every innermost loop counts as hot. */
#pragma once

#include "explain/advice.h"
#include "module/body.h"

/* A line of the user's code, or the nearest thing to one. */
typedef struct {
    const HlFunction *function;
    const char *file; /* may be NULL */
    guint32 line;     /* 0 if it is not known */
    const char *text; /* NULL if the source cannot be had */
} HlSourcePlace;

/* Why the compiler left something undone. Both are NULL if it did not say. */
typedef struct {
    const char *plain;  /* a clause that can follow "because" */
    const char *remark; /* its own words */
} HlCompilerReason;

typedef enum { HL_LIMIT_UNKNOWN, HL_LIMIT_CHAIN, HL_LIMIT_PORT, HL_LIMIT_FRONT_END } HlLimit;

/* What llvm-mca predicts for one iteration of a loop, if every load hits the cache. */
typedef struct {
    HlLimit limit; /* HL_LIMIT_UNKNOWN if there is no prediction */
    double cycles;
    const char *text; /* what limits it, or why it has no prediction; or NULL */
} HlPrediction;

typedef struct {
    HlBody *body;
    guint64 address;     /* of its header */
    HlSourcePlace place; /* of the statement that loops */
    guint32 last_line;   /* in that place's file */
    guint depth;         /* 1 for an outermost loop */
    double value;        /* with the loops inside it, and with what it calls */
    guint instructions;  /* without those of the loops inside it */
    guint unrolling;     /* how many copies of the work one iteration holds; 0 if that was not worked out */
    guint vector_bits;   /* 0 for a scalar loop */
    gboolean is_innermost;
    gboolean is_remainder; /* it only does the iterations that a wider version of the same loop leaves over */
    HlCompilerReason not_vectorised;
    GBytes *iteration;     /* the code of one iteration, if it can be modelled; else NULL */
    gboolean has_branches; /* so `iteration` is only one of the ways through it */
    HlPrediction prediction;
} HlExplainedLoop;

/* A hot call, and the compiler's reason for not inlining it. */
typedef struct {
    HlSourcePlace place;
    const char *callee;
    double value;
    HlCompilerReason reason;
} HlExplainedCall;

typedef struct {
    const HlAdvice *advice; /* has its kind */
    HlSourcePlace place;
    HlBody *body;
    guint64 address;      /* of the instruction that shows it best */
    double value;         /* at stake: no change can gain more */
    const char *evidence; /* whole sentences */
    const char *remark;   /* the compiler's own words, or NULL */
} HlCodeFinding;

typedef struct {
    GPtrArray *functions;  /* HlFunction: those that were explained */
    double total;          /* that values are shares of; 0 without a recording */
    double value;          /* of those functions' own code */
    double callees;        /* of what that code calls */
    GArray *loops;         /* HlExplainedLoop: the hot ones, each before those inside it */
    guint cold_loops;      /* how many more there are */
    GArray *calls;         /* HlExplainedCall, the hottest first */
    GArray *findings;      /* HlCodeFinding, the most at stake first */
    GPtrArray *notes;      /* sentences that say what was not checked, and why */
    const char *model_cpu; /* the processor that llvm-mca modelled, or NULL */
    GStringChunk *strings;
} HlExplanation;

/* It borrows from the modules that it explains. */
HlExplanation *hl_explanation_new(void);
void hl_explanation_free(HlExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlExplanation, hl_explanation_free)

/* A text that lives as long as the explanation. */
const char *hl_explanation_text(HlExplanation *explanation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same note is kept only once. */
void hl_explanation_note(HlExplanation *explanation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Copies of one line that need the same change make one finding, with the sum of their values. */
void hl_explanation_add_finding(HlExplanation *explanation, const HlCodeFinding *finding);

/* Likewise for the calls of one function from one line. */
void hl_explanation_add_call(HlExplanation *explanation, const HlExplainedCall *call);

/* The change to try, in the language of the finding's line. */
static inline const char *hl_finding_change(const HlCodeFinding *finding)
{
    return hl_advice_change(finding->advice, finding->place.function->language);
}

/* How that change may alter results or portability; or NULL. */
static inline const char *hl_finding_caveat(const HlCodeFinding *finding)
{
    return hl_advice_caveat(finding->advice, finding->place.function->language);
}

/* Its evidence, its change and any caveat, as one paragraph. */
char *hl_finding_text(const HlCodeFinding *finding);
