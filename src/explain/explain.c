/* Examines each body that holds a copy, lists its loops, and applies the rules to the hot ones. */
#include "explain/reasons.h"
#include "explain/rules.h"
#include "module/jit/jit.h"

/* llvm-mca takes too long for a longer iteration. */
#define LONGEST_MODELLED_PATH 400

/* In unoptimised code, more than this share of the instructions go to the frame pointer's slots. */
#define UNOPTIMISED_SHARE 0.25
#define UNOPTIMISED_REGISTERS 10

static HlFindingRule *const rules[] = {hl_find_slow_chains,   hl_find_missed_vectors, hl_find_divisions,
                                       hl_find_hot_calls,     hl_find_bounds_checks,  hl_find_spills,
                                       hl_find_narrow_vectors};

gboolean hl_reading_suits_explain(const HlReading *reading)
{
    const HlMetric *metric = reading->metric;
    return metric->resource == HL_RESOURCE_CPU_TIME ||
           (metric->unit == HL_UNIT_COUNT && !reading->profile->heap);
}

static gboolean is_jit(const HlBody *body)
{
    g_autofree char *runtime = hl_jit_runtime_of(body->module);
    return runtime != NULL;
}

static gboolean has_rules(const HlExamined *examined)
{
    return examined->operations && !is_jit(examined->body);
}

/* Without optimisation, variables live in the stack frame although most registers are free. */
static gboolean looks_unoptimised(const HlExamined *examined, const HlExaminedLoop *loop)
{
    guint accesses = 0;
    gboolean stores = FALSE;
    HL_EACH_INDEX (i, loop->instructions) {
        const HlOperation *operation = &examined->operations[i];
        if (operation->memory.base == HL_REGISTER_FP && operation->memory.index == HL_NO_REGISTER &&
            operation->memory.size > 0) {
            accesses++;
            stores |= operation->stores;
        }
    }
    return stores && accesses > UNOPTIMISED_SHARE * loop->instructions->len &&
           __builtin_popcountll(loop->written) <= UNOPTIMISED_REGISTERS &&
           hl_is_stack_register(examined, HL_REGISTER_FP);
}

static void note_limits(const HlExamined *examined)
{
    HlExplanation *explanation = examined->explanation;
    const HlFunction *function = hl_body_scope(examined->body, 0)->function;
    static const char unchecked[] =
        "It did not check for bounds checks, divisions, dependency chains, spills, calls "
        "that were not inlined, or missed vectorisation.";
    if (is_jit(examined->body))
        hl_explanation_note(explanation, "hotloupe has no rules for a JIT's code. %s", unchecked);
    else if (!examined->operations)
        hl_explanation_note(explanation, "hotloupe has no rules for %s code, and no model of it. %s",
                            examined->flow->code->arch->name, unchecked);
    else if (function->language == HL_LANGUAGE_OTHER && function->file &&
             function->origin != HL_ORIGIN_TOOLCHAIN)
        hl_explanation_note(
            explanation,
            "hotloupe knows the bounds checks of Rust and C++ only, and its advice is written for C.");
    if (hl_has_hot_tangle(examined))
        hl_explanation_note(explanation,
                            "Some hot code of %s repeats, but in a cycle with several entries, as an "
                            "interpreter's does. That is not listed as a loop, "
                            "and gets fewer checks.",
                            function->name);
    if (examined->flow->code->undecoded)
        hl_explanation_note(explanation, "Some bytes of %s cannot be decoded, so loops may be missing.",
                            function->name);
}

/* A loop belongs to the copies if its statement is theirs, or if they are much of its work. */
static gboolean is_chosen(const HlExamined *examined, const HlExaminedLoop *loop)
{
    guint chosen = 0;
    double value = 0;
    HL_EACH_INDEX (i, loop->instructions) {
        chosen += (guint)hl_is_chosen(examined, i);
        value += hl_is_chosen(examined, i) ? examined->costs[i].self : 0;
    }
    return examined->is_chosen_scope[loop->scope] || 4 * chosen >= loop->instructions->len ||
           (value > 0 && hl_is_notable(examined->options, value));
}

static void add_loop(const HlExamined *examined, const HlExaminedLoop *loop)
{
    HlExplainedLoop shown = loop->shown;
    if (loop->has_call) {
        shown.prediction.text = "it calls a function";
    } else if (loop->path->len > LONGEST_MODELLED_PATH) {
        shown.prediction.text = "it is too long";
    } else if (loop->path->len > 0 && examined->operations) {
        GByteArray *code = g_byte_array_new();
        HL_EACH_INDEX (i, loop->path) {
            HlCursor bytes = hl_bytes_of(examined, i);
            g_byte_array_append(code, bytes.bytes, (guint)bytes.size);
        }
        shown.iteration = g_byte_array_free_to_bytes(code);
    }
    g_array_append_val(examined->explanation->loops, shown);
    if (shown.place.function->origin == HL_ORIGIN_TOOLCHAIN)
        hl_explanation_note(examined->explanation,
                            "%s is part of a system library, so no change to it is suggested.",
                            shown.place.function->name);
    if (has_rules(examined) && looks_unoptimised(examined, loop))
        hl_explanation_note(
            examined->explanation,
            "This code looks unoptimised. Build it with optimisation before you change anything else.");
}

static void apply_rules(const HlExamined *examined, const HlExaminedLoop *loop)
{
    /* Only samples can show that anything but the main version of an innermost loop is hot. */
    gboolean is_presumed_hot = loop && loop->shown.is_innermost && !loop->shown.is_remainder;
    if (!has_rules(examined) || !(hl_has_recording(examined) || is_presumed_hot))
        return;
    for (guint i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](examined, loop);
}

static int compare_loops(gconstpointer a, gconstpointer b)
{
    const HlExplainedLoop *left = &(*(HlExaminedLoop *const *)a)->shown;
    const HlExplainedLoop *right = &(*(HlExaminedLoop *const *)b)->shown;
    int order = HL_COMPARE(right->value, left->value);
    order = order ? order : HL_COMPARE(left->place.line, right->place.line);
    order = order ? order : HL_COMPARE(left->is_remainder, right->is_remainder);
    return order ? order : HL_COMPARE(left->address, right->address);
}

/* Goes through the loops directly inside `parent`, hottest first, and each one's inner loops after it. */
static void explain_loops_in(const HlExamined *examined, guint32 parent, guint depth)
{
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    for (guint32 i = 0; i < examined->flow->loops->len; i++)
        if (hl_flow_loop(examined->flow, i)->parent == parent)
            g_ptr_array_add(loops, &examined->loops[i]);
    g_ptr_array_sort(loops, compare_loops);
    for (guint i = 0; i < loops->len; i++) {
        HlExaminedLoop *loop = loops->pdata[i];
        gboolean belongs = is_chosen(examined, loop);
        if (loop->is_dispatch) {
            if (belongs && loop->is_hot && hl_has_recording(examined))
                apply_rules(examined, loop);
            belongs = FALSE;
        } else if (belongs && loop->is_hot) {
            loop->shown.depth = depth;
            hl_find_reason_for_loop(examined, loop);
            add_loop(examined, loop);
            apply_rules(examined, loop);
        } else if (belongs) {
            examined->explanation->cold_loops++;
        }
        explain_loops_in(examined, loop->id, belongs ? depth + 1 : depth);
    }
}

static gboolean explain_body(HlExplanation *explanation, const HlExplainOptions *options, HlCallees *callees,
                             HlBody *body, GArray *scopes, GError **error)
{
    g_autoptr(HlExamined) examined = hl_examined_new(options, explanation, callees, body, scopes, error);
    if (!examined)
        return FALSE;
    double value = 0;
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++)
        value += hl_is_chosen(examined, i) ? examined->costs[i].self : 0;
    explanation->value += value;
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++)
        explanation->callees += hl_is_chosen(examined, i) ? examined->costs[i].callees : 0;
    if (hl_is_notable(options, value))
        note_limits(examined);
    explain_loops_in(examined, HL_NO_ID, 1);
    apply_rules(examined, NULL);
    return TRUE;
}

static gboolean is_in_copies(HlBody *body, guint64 address, GArray *copies)
{
    for (guint i = 0; i < copies->len; i++)
        if (hl_at(copies, HlCopy, i)->body == body && hl_copy_has(*hl_at(copies, HlCopy, i), address))
            return TRUE;
    return FALSE;
}

/* A small function may be hot only for being called so often. That finding lies in its callers. */
static void explain_calls_of(HlExplanation *explanation, const HlExplainOptions *options, HlCallees *callees,
                             HlBody *body, GArray *copies)
{
    g_autoptr(GArray) sites = hl_hot_call_sites(options, body);
    g_autoptr(GArray) no_scopes = hl_array_new(guint32);
    HlModule *module = body->module;
    HL_EACH_INDEX (site, sites) {
        guint64 address = hl_at(options->reading->profile->locations, HlLocation, site)->address;
        HlBody *caller = module->ops->body_at(module, address);
        if (!caller || is_in_copies(caller, address, copies))
            continue;
        g_autoptr(HlExamined) examined =
            hl_examined_new(options, explanation, callees, caller, no_scopes, NULL);
        if (examined && has_rules(examined))
            hl_examine_call_site(examined, address);
    }
}

gboolean hl_explain_copies(HlExplanation *explanation, const HlExplainOptions *options, GArray *copies,
                           GError **error)
{
    explanation->total = options->reading ? options->reading->total : 0;
    if (copies->len == 0)
        return TRUE;
    HlModule *first_module = hl_at(copies, HlCopy, 0)->body->module;
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(first_module->context, HL_SYNTAX_FLOW, error);
    if (!disassembler)
        return FALSE;
    g_auto(HlCallees) callees;
    hl_callees_init(&callees, first_module, disassembler);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < copies->len; i++) {
        HlBody *body = hl_at(copies, HlCopy, i)->body;
        if (!g_hash_table_add(done, body))
            continue;
        if (body->module != callees.module) {
            hl_callees_clear(&callees);
            hl_callees_init(&callees, body->module, disassembler);
        }
        g_autoptr(GArray) scopes = hl_array_new(guint32);
        for (guint j = i; j < copies->len; j++)
            if (hl_at(copies, HlCopy, j)->body == body)
                g_array_append_val(scopes, hl_at(copies, HlCopy, j)->scope);
        if (!explain_body(explanation, options, &callees, body, scopes, error))
            return FALSE;
        if (options->reading && hl_indexes_have(scopes, 0))
            explain_calls_of(explanation, options, &callees, body, copies);
    }
    return TRUE;
}
