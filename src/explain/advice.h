/* The changes that `explain` suggests. Each has an example in examples/slow-loops that shows its gain. */
#pragma once

#include "module/function.h"

/* In the order of their usual gain. */
typedef enum {
    HL_ADVISE_PARTIAL_SUMS,
    HL_ADVISE_REORDERING,
    HL_ADVISE_RECIPROCAL,
    HL_ADVISE_CONSTANT_DIVISOR,
    HL_ADVISE_FEWER_DIVISIONS,
    HL_ADVISE_NO_ALIASING,
    HL_ADVISE_NO_ERRNO,
    HL_ADVISE_FULL_VECTORISER,
    HL_ADVISE_INLINING,
    HL_ADVISE_DIRECT_CALL,
    HL_ADVISE_ITERATORS,
    HL_ADVISE_PROVABLE_INDEX,
    HL_ADVISE_INTERLEAVING,
    HL_ADVISE_SPLITTING,
    HL_ADVISE_WIDER_VECTORS,
} HlAdviceId;

typedef struct {
    const char *kind;     /* of the finding, as JSON spells it */
    const char *headline; /* a few words for a listing */
    const char *change;   /* for C, and for any language that has no text of its own */
    const char *in_cxx;   /* these two may be NULL */
    const char *in_rust;
    const char *caveat;         /* how the change may alter results or portability; or NULL */
    const char *caveat_in_rust; /* if it differs */
    const char *cflags;         /* where the change is to the build: what it adds to --cflags, */
    const char *target_cpu;     /* or what it gives as --target-cpu */
} HlAdvice;

const HlAdvice *hl_advice(HlAdviceId id);

const char *hl_advice_change(const HlAdvice *advice, HlLanguage language);
const char *hl_advice_caveat(const HlAdvice *advice, HlLanguage language);
