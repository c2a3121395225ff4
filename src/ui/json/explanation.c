/* The keys of `explain --json`. */
#include "ui/json/explanation.h"

#include "explain/model.h"

static void add_place(json_object *item, const HlSourcePlace *place)
{
    hl_json_text(item, "function", place->function->name);
    hl_json_place(item, place->file, place->line);
}

static void add_number_if(json_object *item, const char *key, gboolean is_known, double number)
{
    hl_json_set(item, key, is_known ? hl_json_new_number(number) : NULL);
}

static void add_value(json_object *item, const HlExplanation *explanation, double value)
{
    add_number_if(item, "value", explanation->total > 0, value);
}

static void add_finding(json_object *item, const HlInquiry *inquiry, const HlCodeFinding *finding)
{
    const HlAdvice *advice = finding->advice;
    const char *change = hl_finding_change(finding);
    g_autofree char *text = hl_finding_text(finding);
    g_autofree char *bench = hl_trial_command(&inquiry->trial, advice);
    hl_json_text(item, "kind", advice->kind);
    add_place(item, &finding->place);
    hl_json_address(item, "address", finding->address);
    add_value(item, inquiry->explanation, finding->value);
    hl_json_text(item, "text", text);
    hl_json_text(item, "evidence", finding->evidence);
    hl_json_text(item, "change", change);
    hl_json_text(item, "caveat", hl_finding_caveat(finding));
    hl_json_text(item, "remark", finding->remark);
    hl_json_text(item, "bench", bench);
}

static void add_reason(json_object *item, HlCompilerReason reason)
{
    hl_json_text(item, "reason", reason.plain);
    hl_json_text(item, "remark", reason.remark);
}

static void add_loop(json_object *item, const HlExplanation *explanation, const HlExplainedLoop *loop)
{
    const HlPrediction *prediction = &loop->prediction;
    gboolean is_modelled = prediction->limit != HL_LIMIT_UNKNOWN;
    hl_json_address(item, "address", loop->address);
    add_place(item, &loop->place);
    add_number_if(item, "last_line", loop->last_line > 0, loop->last_line);
    hl_json_number(item, "depth", loop->depth);
    add_value(item, explanation, loop->value);
    hl_json_number(item, "instructions", loop->instructions);
    add_number_if(item, "unrolling", loop->unrolling > 0, loop->unrolling);
    add_number_if(item, "vector_bits", loop->unrolling > 0, loop->vector_bits);
    hl_json_flag(item, "remainder", loop->is_remainder);
    add_number_if(item, "cycles", is_modelled, prediction->cycles);
    hl_json_text(item, "bottleneck", is_modelled ? prediction->text : NULL);
    hl_json_text(item, "bottleneck_kind", hl_limit_name(prediction->limit));
    add_reason(item, loop->not_vectorised);
}

static void add_call(json_object *item, const HlExplanation *explanation, const HlExplainedCall *call)
{
    add_place(item, &call->place);
    hl_json_text(item, "callee", call->callee);
    add_value(item, explanation, call->value);
    add_reason(item, call->reason);
}

void hl_json_inquiry(json_object *result, const HlInquiry *inquiry)
{
    static const char *const outcomes[] = {[HL_REMARKS_NOT_ASKED] = "none",
                                           [HL_REMARKS_USED] = "used",
                                           [HL_REMARKS_OTHER_CODE] = "code-changed",
                                           [HL_REMARKS_FAILED] = "failed"};
    const HlExplanation *explanation = inquiry->explanation;
    hl_json_function_names(result, "functions", explanation->functions);
    hl_json_text(result, "remarks", outcomes[inquiry->remarks]);
    hl_json_text(result, "model", explanation->model_cpu);
    json_object *findings = hl_json_list(result, "findings");
    for (guint i = 0; i < explanation->findings->len; i++)
        add_finding(hl_json_item(findings), inquiry, hl_at(explanation->findings, HlCodeFinding, i));
    json_object *loops = hl_json_list(result, "loops");
    for (guint i = 0; i < explanation->loops->len; i++)
        add_loop(hl_json_item(loops), explanation, hl_at(explanation->loops, HlExplainedLoop, i));
    json_object *calls = hl_json_list(result, "calls");
    for (guint i = 0; i < explanation->calls->len; i++)
        add_call(hl_json_item(calls), explanation, hl_at(explanation->calls, HlExplainedCall, i));
    json_object *notes = hl_json_list(result, "notes");
    for (guint i = 0; i < explanation->notes->len; i++) {
        g_autofree char *note = g_utf8_make_valid(explanation->notes->pdata[i], -1);
        json_object_array_add(notes, json_object_new_string(note));
    }
}
