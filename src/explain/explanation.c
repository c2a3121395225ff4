/* Owns an explanation's parts, and keeps its findings merged and ranked. */
#include "explain/explanation.h"

static void clear_loop(gpointer data)
{
    HlExplainedLoop *loop = data;
    g_clear_pointer(&loop->iteration, g_bytes_unref);
}

HlExplanation *hl_explanation_new(void)
{
    HlExplanation *explanation = g_new(HlExplanation, 1);
    *explanation = (HlExplanation){.functions = g_ptr_array_new(),
                                   .loops = hl_array_new(HlExplainedLoop),
                                   .calls = hl_array_new(HlExplainedCall),
                                   .findings = hl_array_new(HlCodeFinding),
                                   .notes = g_ptr_array_new(),
                                   .strings = g_string_chunk_new(4096)};
    g_array_set_clear_func(explanation->loops, clear_loop);
    return explanation;
}

void hl_explanation_free(HlExplanation *explanation)
{
    g_ptr_array_unref(explanation->functions);
    g_array_unref(explanation->loops);
    g_array_unref(explanation->calls);
    g_array_unref(explanation->findings);
    g_ptr_array_unref(explanation->notes);
    g_string_chunk_free(explanation->strings);
    g_free(explanation);
}

const char *hl_explanation_text(HlExplanation *explanation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hl_intern(explanation->strings, text);
}

void hl_explanation_note(HlExplanation *explanation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *note = hl_intern(explanation->strings, text);
    if (!g_ptr_array_find(explanation->notes, note, NULL))
        g_ptr_array_add(explanation->notes, (gpointer)note);
}

static gboolean is_same_finding(const HlCodeFinding *a, const HlCodeFinding *b)
{
    if (a->advice != b->advice || a->place.line != b->place.line)
        return FALSE;
    if (a->place.line == 0)
        return a->body == b->body && a->address == b->address;
    return g_strcmp0(a->place.file, b->place.file) == 0;
}

/* Among equals, and without a recording, the order is that of the table of advice. */
static int compare_findings(gconstpointer a, gconstpointer b)
{
    const HlCodeFinding *left = a;
    const HlCodeFinding *right = b;
    int order = HL_COMPARE(right->value, left->value);
    return order ? order : HL_COMPARE(left->advice, right->advice);
}

void hl_explanation_add_finding(HlExplanation *explanation, const HlCodeFinding *finding)
{
    GArray *findings = explanation->findings;
    guint same = 0;
    while (same < findings->len && !is_same_finding(hl_at(findings, HlCodeFinding, same), finding))
        same++;
    if (same == findings->len) {
        g_array_append_vals(findings, finding, 1);
    } else {
        HlCodeFinding *known = hl_at(findings, HlCodeFinding, same);
        double sum = known->value + finding->value;
        if (finding->value > known->value)
            *known = *finding;
        known->value = sum;
    }
    g_array_sort(findings, compare_findings);
}

static int compare_calls(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlExplainedCall *)b)->value, ((const HlExplainedCall *)a)->value);
}

static gboolean is_same_call(const HlExplainedCall *a, const HlExplainedCall *b)
{
    return a->place.line == b->place.line && g_strcmp0(a->place.file, b->place.file) == 0 &&
           strcmp(a->callee, b->callee) == 0;
}

void hl_explanation_add_call(HlExplanation *explanation, const HlExplainedCall *call)
{
    GArray *calls = explanation->calls;
    guint same = 0;
    while (same < calls->len && !is_same_call(hl_at(calls, HlExplainedCall, same), call))
        same++;
    if (same == calls->len)
        g_array_append_vals(calls, call, 1);
    else
        hl_at(calls, HlExplainedCall, same)->value += call->value;
    g_array_sort(calls, compare_calls);
}

char *hl_finding_text(const HlCodeFinding *finding)
{
    return g_strjoin(" ", finding->evidence, hl_finding_change(finding), hl_finding_caveat(finding), NULL);
}
