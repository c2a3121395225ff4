/* The rule for a loop that waits for a dependency chain of arithmetic. A chain of loads, as in a walk along a
 * list, gets no finding, since no small change would shorten it. The model still names it as the bottleneck.
 */
#include "explain/rules.h"

static gboolean has_division(const HlExamined *examined, const HlChain *chain)
{
    HL_EACH_INDEX (i, chain->instructions)
        if (examined->operations[i].kind == HL_OP_DIVIDE ||
            examined->operations[i].kind == HL_OP_FLOAT_DIVIDE)
            return TRUE;
    return FALSE;
}

void hl_find_slow_chains(const HlExamined *examined, const HlExaminedLoop *loop)
{
    if (!loop || !hl_is_latency_bound(examined, loop))
        return;
    const HlChain *chain = hl_at(loop->chains, HlChain, 0);
    /* A division has its own finding. Chains that decide when the loop ends cannot be run in step. */
    if (chain->has_load || !chain->has_multiply || chain->steers || has_division(examined, chain))
        return;
    guint32 last = *hl_last(chain->instructions, guint32);
    /* Several vectors of partial results are what the advice leads to. */
    gboolean is_spread = examined->operations[last].vector_bits && loop->chains->len > 1 &&
                         hl_at(loop->chains, HlChain, 1)->is_reduction;
    if (is_spread)
        return;
    HlCodeFinding finding =
        hl_finding_at(examined, chain->is_reduction ? HL_ADVISE_PARTIAL_SUMS : HL_ADVISE_INTERLEAVING,
                      hl_main_suspect(examined, chain->instructions), loop->self);
    finding.evidence = hl_explanation_text(
        examined->explanation, "%s (%s), so the processor cannot overlap the iterations.",
        chain->is_reduction ? "Each step of this floating-point reduction needs the result of the step before"
                            : "Each iteration starts from the result of the one before",
        hl_spell_instructions(examined, chain->instructions));
    hl_report(examined, &finding);
}
