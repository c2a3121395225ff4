/* The functions, a table of their loops, their hot calls, the findings, and what was not checked. */
#include "ui/text/explanation.h"

#include "base/units.h"
#include "module/name_parts.h"
#include "ui/text/parts.h"

#define INDENT 3
#define LABEL_WIDTH 6

typedef struct {
    HlPage *page;
    const HlExplanation *explanation;
    const HlTrial *trial;
    gboolean shows_remarks;
} Drawing;

static void put_heading(const Drawing *drawing)
{
    HlPage *page = drawing->page;
    const HlExplanation *explanation = drawing->explanation;
    GPtrArray *functions = explanation->functions;
    if (functions->len == 1) {
        const HlFunction *function = functions->pdata[0];
        g_autofree char *place = hl_place_text(function->file, function->line);
        hl_put(page, HL_COMMAND, function->name);
        hl_putf(page, HL_DIM, "  %s", place);
    } else {
        g_autofree char *names = hl_names_in_brief(functions);
        hl_put(page, HL_COMMAND, names);
    }
    hl_end_line(page);
    if (explanation->total > 0) {
        hl_put_shares_of_code(page, explanation->value, explanation->callees, explanation->total);
    } else {
        hl_put(page, HL_DIM, "This is from the code alone. A recording would show which loops are hot.");
    }
    hl_end_line(page);
}

static void put_remark(const Drawing *drawing, const char *remark, guint indent)
{
    if (drawing->shows_remarks && remark)
        hl_put_paragraph(drawing->page, HL_DIM, remark, indent);
}

static guint put_margin(const Drawing *drawing, double value, guint depth)
{
    HlPage *page = drawing->page;
    if (drawing->explanation->total > 0)
        hl_put_share(page, value, drawing->explanation->total);
    hl_pad_to(page, page->column + 2 * depth);
    return page->column + 2;
}

static void put_shape(HlPage *page, const HlExplainedLoop *loop)
{
    hl_putf(page, HL_PLAIN, "  %u instruction%s", loop->instructions, hl_plural(loop->instructions));
    if (!loop->is_innermost)
        hl_put(page, HL_PLAIN, " outside its inner loops");
    if (loop->vector_bits)
        hl_putf(page, HL_GOOD, ", %u-bit vectors", loop->vector_bits);
    else if (loop->unrolling)
        hl_put(page, HL_PLAIN, ", scalar");
    if (loop->unrolling > 1)
        hl_putf(page, HL_PLAIN, ", unrolled %u times", loop->unrolling);
    else if (loop->unrolling)
        hl_put(page, HL_PLAIN, ", not unrolled");
    if (loop->is_remainder)
        hl_put(page, HL_DIM, " (the remainder)");
}

static void put_prediction(HlPage *page, const HlExplainedLoop *loop, guint indent)
{
    const HlPrediction *prediction = &loop->prediction;
    if (!prediction->text)
        return;
    g_autofree char *text =
        prediction->limit == HL_LIMIT_UNKNOWN
            ? g_strdup_printf("No model, as %s.", prediction->text)
            : g_strdup_printf("Model: %.1f cycles per iteration%s, limited by %s.", prediction->cycles,
                              loop->has_branches ? " on its main path" : "", prediction->text);
    hl_put_paragraph(page, prediction->limit == HL_LIMIT_UNKNOWN ? HL_DIM : HL_PLAIN, text, indent);
}

static void put_loop(const Drawing *drawing, const HlExplainedLoop *loop)
{
    HlPage *page = drawing->page;
    guint indent = put_margin(drawing, loop->value, loop->depth);
    g_autofree char *place = hl_place_text(loop->place.file, loop->place.line);
    if (*place)
        hl_put(page, HL_BOLD, place);
    else
        hl_putf(page, HL_BOLD, "0x%" G_GINT64_MODIFIER "x", loop->address);
    if (loop->last_line > loop->place.line)
        hl_putf(page, HL_BOLD, "-%u", loop->last_line);
    GPtrArray *functions = drawing->explanation->functions;
    if (functions->len > 1 || !hl_function_equal(functions->pdata[0], loop->place.function)) {
        g_autofree char *name = hl_name_shorten(loop->place.function->name);
        hl_putf(page, HL_NAME, " in %s", hl_name_tail(name, loop->place.function->language));
    }
    put_shape(page, loop);
    hl_end_line(page);
    put_prediction(page, loop, indent);
    if (loop->not_vectorised.plain) {
        g_autofree char *text =
            g_strdup_printf("The compiler did not vectorise it because %s.", loop->not_vectorised.plain);
        hl_put_paragraph(page, HL_PLAIN, text, indent);
        put_remark(drawing, loop->not_vectorised.remark, indent);
    }
}

static void put_loops(const Drawing *drawing)
{
    HlPage *page = drawing->page;
    const HlExplanation *explanation = drawing->explanation;
    guint cold = explanation->cold_loops;
    hl_end_line(page);
    if (explanation->loops->len == 0) {
        hl_put_lines(page, HL_PLAIN, cold ? "It has no hot loop." : "It has no loop.", 0);
        return;
    }
    hl_put_lines(page, HL_BOLD, "Loops", 0);
    for (guint i = 0; i < explanation->loops->len; i++)
        put_loop(drawing, hl_at(explanation->loops, HlExplainedLoop, i));
    if (cold) {
        put_margin(drawing, 0, 1);
        hl_putf(page, HL_DIM, "and %u cold loop%s", cold, hl_plural(cold));
        hl_end_line(page);
    }
    if (explanation->model_cpu) {
        g_autofree char *text =
            g_strdup_printf("The model is llvm-mca's, for this processor (%s). It assumes that every "
                            "load hits the cache and that every branch is predicted.",
                            explanation->model_cpu);
        hl_put_paragraph(page, HL_DIM, text, 0);
    }
}

static void put_calls(const Drawing *drawing)
{
    HlPage *page = drawing->page;
    GArray *calls = drawing->explanation->calls;
    if (calls->len == 0)
        return;
    hl_end_line(page);
    hl_put_lines(page, HL_BOLD, "Calls that the compiler gave a reason not to inline", 0);
    for (guint i = 0; i < calls->len; i++) {
        const HlExplainedCall *call = hl_at(calls, HlExplainedCall, i);
        guint indent = put_margin(drawing, call->value, 1);
        g_autofree char *place = hl_place_text(call->place.file, call->place.line);
        g_autofree char *callee = hl_name_shorten(call->callee);
        g_autofree char *text =
            g_strdup_printf("The compiler did not inline it because %s.", call->reason.plain);
        hl_put(page, HL_BOLD, place);
        hl_putf(page, HL_PLAIN, "  calls %s", callee);
        hl_end_line(page);
        hl_put_paragraph(page, HL_PLAIN, text, indent);
        put_remark(drawing, call->reason.remark, indent);
    }
}

static void put_labelled(HlPage *page, const char *label, HlStyle style, const char *text)
{
    hl_pad_to(page, INDENT);
    hl_put(page, HL_BOLD, label);
    hl_put_paragraph(page, style, text, INDENT + LABEL_WIDTH);
}

/* The number of an earlier finding that the same change would remove, or 0. */
static guint earlier_with_same_change(GArray *findings, guint index)
{
    const HlCodeFinding *finding = hl_at(findings, HlCodeFinding, index);
    for (guint i = 0; i < index; i++)
        if (strcmp(hl_finding_change(hl_at(findings, HlCodeFinding, i)), hl_finding_change(finding)) == 0)
            return i + 1;
    return 0;
}

static void put_advice(const Drawing *drawing, guint index)
{
    HlPage *page = drawing->page;
    const HlCodeFinding *finding = hl_at(drawing->explanation->findings, HlCodeFinding, index);
    guint earlier = earlier_with_same_change(drawing->explanation->findings, index);
    if (earlier) {
        g_autofree char *text = g_strdup_printf("The same change as for finding %u.", earlier);
        put_labelled(page, "Try:", HL_PLAIN, text);
        return;
    }
    put_labelled(page, "Try:", HL_PLAIN, hl_finding_change(finding));
    if (hl_finding_caveat(finding))
        put_labelled(page, "Note:", HL_WARM, hl_finding_caveat(finding));
    g_autofree char *command = hl_trial_command(drawing->trial, finding->advice);
    hl_pad_to(page, INDENT);
    hl_put(page, HL_BOLD, "Test: ");
    hl_put(page, HL_COMMAND, command);
    if (!hl_trial_makes_change(drawing->trial, finding->advice))
        hl_put(page, HL_DIM, "  # before the change, and again after it");
    hl_end_line(page);
}

static void put_finding(const Drawing *drawing, guint index)
{
    HlPage *page = drawing->page;
    const HlExplanation *explanation = drawing->explanation;
    const HlCodeFinding *finding = hl_at(explanation->findings, HlCodeFinding, index);
    g_autofree char *place = hl_place_text(finding->place.file, finding->place.line);
    g_autofree char *name = hl_name_shorten(finding->place.function->name);
    hl_end_line(page);
    hl_putf(page, HL_HOT, "%u. %s  ", index + 1, finding->advice->kind);
    if (*place)
        hl_putf(page, HL_BOLD, "%s  %s", place, name);
    else
        hl_putf(page, HL_BOLD, "0x%" G_GINT64_MODIFIER "x  %s", finding->address, name);
    if (explanation->total > 0)
        hl_putf(page, HL_PLAIN, "  %s at stake", hl_format_share(finding->value, explanation->total).text);
    hl_end_line(page);
    hl_put_quoted_line(page, finding->place.text, INDENT);
    hl_put_paragraph(page, HL_PLAIN, finding->evidence, INDENT);
    put_remark(drawing, finding->remark, INDENT);
    put_advice(drawing, index);
}

void hl_text_explanation(HlPage *page, const HlExplanation *explanation, const HlTrial *trial,
                         gboolean shows_remarks)
{
    Drawing drawing = {page, explanation, trial, shows_remarks};
    put_heading(&drawing);
    put_loops(&drawing);
    put_calls(&drawing);
    for (guint i = 0; i < explanation->findings->len; i++)
        put_finding(&drawing, i);
    if (explanation->findings->len == 0) {
        hl_end_line(page);
        hl_put_lines(page, HL_BOLD, "Nothing was found to change in this code.", 0);
        if (explanation->total > 0)
            hl_put_paragraph(
                page, HL_DIM,
                "To make it faster, run it less often or on less data. `hotloupe annotate` shows "
                "which of its lines take the time.",
                0);
    }
    if (explanation->notes->len > 0)
        hl_end_line(page);
    for (guint i = 0; i < explanation->notes->len; i++)
        hl_put_paragraph(page, HL_WARM, explanation->notes->pdata[i], 0);
}
