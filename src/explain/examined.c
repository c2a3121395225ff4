/* Decodes a body, and answers the rules' questions about single instructions. */
#include "explain/examined.h"

/* Less than this share of a recording is cold. */
#define NOTABLE_SHARE 0.01

/* So are fewer samples than this, whatever their share. */
#define LEAST_SAMPLES 3

gboolean hl_is_notable(const HlExplainOptions *options, double value)
{
    const HlReading *reading = options->reading;
    return !reading || (value > 0 && value >= NOTABLE_SHARE * reading->total &&
                        value >= LEAST_SAMPLES * hl_reading_sample_weight(reading));
}

static HlRange range_of(const HlExamined *examined, guint32 instruction)
{
    const HlDecoded *decoded = hl_flow_instruction(examined->flow, instruction);
    return (HlRange){decoded->address, decoded->address + decoded->size};
}

HlCursor hl_bytes_of(const HlExamined *examined, guint32 instruction)
{
    HlModule *module = examined->body->module;
    return module->ops->bytes(module, range_of(examined, instruction));
}

static void find_scopes(HlExamined *examined, GArray *scopes)
{
    HlBody *body = examined->body;
    guint8 *is_chosen_scope = examined->is_chosen_scope = g_new0(guint8, body->scopes->len);
    HL_EACH_INDEX (scope, scopes)
        memset(is_chosen_scope + scope, TRUE, hl_copy_end((HlCopy){body, scope}) - scope);
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++) {
        const HlSpan *span = hl_array_find_range(hl_body_spans(body), range_of(examined, i).start);
        examined->scope_of[i] = span ? span->scope : 0;
    }
}

HlExamined *hl_examined_new(const HlExplainOptions *options, HlExplanation *explanation, HlCallees *callees,
                            HlBody *body, GArray *scopes, GError **error)
{
    HlControlFlow *flow = hl_control_flow_new(body, callees, error);
    if (!flow)
        return NULL;
    guint32 length = hl_flow_length(flow);
    HlExamined *examined = g_new(HlExamined, 1);
    *examined = (HlExamined){options,
                             explanation,
                             callees,
                             body,
                             flow,
                             .costs = g_new0(HlCost, length),
                             .scope_of = g_new0(guint32, length),
                             .loops = g_new0(HlExaminedLoop, flow->loops->len),
                             .frames = hl_array_new(HlFrame)};
    find_scopes(examined, scopes);
    for (guint32 i = 0; options->costs && i < length; i++)
        examined->costs[i] = hl_costs_in(options->costs, body->module, range_of(examined, i));
    if (flow->code->arch == &hl_arch_x86_64) {
        examined->operations = g_new(HlOperation, length);
        for (guint32 i = 0; i < length; i++)
            examined->operations[i] = hl_x86_operation(hl_bytes_of(examined, i));
    }
    hl_describe_loops(examined);
    for (guint i = 0; examined->operations && i < flow->loops->len; i++) {
        hl_find_shape(examined, &examined->loops[i]);
        hl_find_chains(examined, &examined->loops[i]);
    }
    hl_find_remainders(examined);
    return examined;
}

void hl_examined_free(HlExamined *examined)
{
    for (guint i = 0; i < examined->flow->loops->len; i++) {
        g_array_unref(examined->loops[i].instructions);
        g_array_unref(examined->loops[i].path);
        g_array_unref(examined->loops[i].chains);
    }
    g_free(examined->loops);
    g_free(examined->operations);
    g_free(examined->costs);
    g_free(examined->scope_of);
    g_free(examined->is_chosen_scope);
    g_array_unref(examined->frames);
    hl_control_flow_free(examined->flow);
    g_free(examined);
}

HlExaminedLoop *hl_loop_around(const HlExamined *examined, guint32 instruction)
{
    guint32 loop = hl_flow_block(examined->flow, examined->flow->block_of[instruction])->loop;
    return loop == HL_NO_ID ? NULL : &examined->loops[loop];
}

HlFrame hl_own_frame(const HlExamined *examined, guint32 instruction)
{
    GArray *frames = examined->frames;
    hl_body_frames(examined->body, range_of(examined, instruction).start, frames);
    const HlFrame *best = hl_at(frames, HlFrame, 0);
    for (guint i = 1; i < frames->len && best->function->origin < examined->options->own_origin; i++)
        if (hl_at(frames, HlFrame, i)->function->origin > best->function->origin)
            best = hl_at(frames, HlFrame, i);
    return *best;
}

HlSourcePlace hl_place_of_frame(const HlExamined *examined, HlFrame frame)
{
    HlSource *source = frame.file ? hl_module_source(examined->body->module, frame.file) : NULL;
    return (HlSourcePlace){frame.function, frame.file, frame.line, hl_source_line(source, frame.line)};
}

HlSourcePlace hl_place_of(const HlExamined *examined, guint32 instruction)
{
    HlFrame frame = hl_own_frame(examined, instruction);
    const HlExaminedLoop *loop = hl_loop_around(examined, instruction);
    if (frame.line == 0 && loop && loop->shown.place.function)
        return loop->shown.place;
    return hl_place_of_frame(examined, frame);
}

const char *hl_callee_name(const HlExamined *examined, guint32 instruction)
{
    const HlMeaning *meaning = &hl_flow_instruction(examined->flow, instruction)->meaning;
    HlModule *module = examined->body->module;
    HlPlace place;
    gboolean names_address = meaning->ref == HL_REF_CODE || meaning->ref == HL_REF_MEMORY;
    if (!names_address || !module->ops->describe(module, meaning->target, &place) || place.offset != 0)
        return NULL;
    return meaning->ref == HL_REF_CODE || place.kind == HL_PLACE_SLOT ? place.name : NULL;
}

gboolean hl_is_stack_register(const HlExamined *examined, guint reg)
{
    if (reg != HL_REGISTER_FP)
        return reg == HL_REGISTER_SP;
    for (guint32 i = 0; i <= hl_flow_block(examined->flow, 0)->last; i++) {
        const HlOperation *operation = &examined->operations[i];
        if (operation->kind == HL_OP_MOVE && operation->writes == hl_register_bit(HL_REGISTER_FP) &&
            operation->reads == hl_register_bit(HL_REGISTER_SP))
            return TRUE;
    }
    return FALSE;
}

gboolean hl_indexes_have(GArray *indexes, guint32 index)
{
    HL_EACH_INDEX (other, indexes)
        if (other == index)
            return TRUE;
    return FALSE;
}
