/* The rule for divisions. Their advice depends on whether the divisor changes while the loop runs. */
#include "base/units.h"
#include "explain/rules.h"

/* A division with a smaller share of its loop's samples is hidden behind something slower, such as cache
 * misses. */
#define LEAST_SHARE_OF_LOOP 0.1

/* A division outside the loops is often one that was moved out of them, and then there is little left to
 * gain. */
#define LEAST_SHARE_OF_FUNCTION 0.05

static gboolean loads_invariant(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->loads && !(hl_address_registers(operation) & loop->written);
}

/* Follows the divisor back through the moves of the loop's path. What is loaded from a fixed address is taken
 * to stay the same. */
static gboolean has_invariant_divisor(const HlExamined *examined, const HlExaminedLoop *loop,
                                      guint32 division)
{
    const HlOperation *operation = &examined->operations[division];
    if (operation->loads)
        return loads_invariant(loop, operation);
    HlRegisterSet changing = loop->written;
    HL_EACH_INDEX (i, loop->path) {
        const HlOperation *before = &examined->operations[i];
        if (i == division)
            return !hl_registers_have(changing, operation->last_operand);
        gboolean copies_invariant =
            before->kind == HL_OP_MOVE &&
            (before->loads ? loads_invariant(loop, before) : !(before->reads & changing));
        changing = copies_invariant ? changing & ~before->writes : changing | before->writes;
    }
    return !hl_registers_have(loop->written, operation->last_operand);
}

static HlAdviceId advice_for(const HlExamined *examined, const HlExaminedLoop *loop, guint32 division)
{
    if (examined->operations[division].kind == HL_OP_DIVIDE)
        return HL_ADVISE_CONSTANT_DIVISOR;
    return loop && has_invariant_divisor(examined, loop, division) ? HL_ADVISE_RECIPROCAL
                                                                   : HL_ADVISE_FEWER_DIVISIONS;
}

static double self_of_function(const HlExamined *examined)
{
    double self = 0;
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++)
        self += hl_is_chosen(examined, i) ? examined->costs[i].self : 0;
    return self;
}

static void report_divisions(const HlExamined *examined, const HlExaminedLoop *loop, HlAdviceId advice,
                             GArray *divisions)
{
    double value = hl_value_at_stake(examined, loop, divisions);
    double least = loop ? LEAST_SHARE_OF_LOOP * value : LEAST_SHARE_OF_FUNCTION * self_of_function(examined);
    if (hl_value_near(examined, divisions) < least)
        return;
    guint32 division = hl_main_suspect(examined, divisions);
    HlCodeFinding finding = hl_finding_at(examined, advice, division, value);
    gboolean is_invariant = loop && has_invariant_divisor(examined, loop, division);
    finding.evidence =
        hl_explanation_text(examined->explanation,
                            "%s divides (%s)%s. A division takes several times as long as a multiplication.",
                            loop ? "The loop" : "This line", hl_spell_instructions(examined, divisions),
                            is_invariant ? " by a value that seems to be the same in every iteration" : "");
    hl_report(examined, &finding);
}

void hl_find_divisions(const HlExamined *examined, const HlExaminedLoop *loop)
{
    for (HlAdviceId advice = HL_ADVISE_RECIPROCAL; advice <= HL_ADVISE_FEWER_DIVISIONS; advice++) {
        g_autoptr(GArray) divisions = hl_array_new(guint32);
        for (guint32 i = 0; i < hl_flow_length(examined->flow); i++) {
            HlOperationKind kind = examined->operations[i].kind;
            if ((kind == HL_OP_DIVIDE || kind == HL_OP_FLOAT_DIVIDE) &&
                hl_is_in_question(examined, loop, i) && advice_for(examined, loop, i) == advice)
                g_array_append_val(divisions, i);
        }
        if (divisions->len > 0)
            report_divisions(examined, loop, advice, divisions);
    }
}
