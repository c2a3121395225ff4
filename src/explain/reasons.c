/* A remark names the innermost source line of some instruction, without the chain of calls that inlined it.
 * So a remark is about a loop if one of the loop's instructions has that innermost line.
 *
 * A line of a library, such as an iterator's, is inlined into many loops, and its remarks may be about any of
 * them. Such a remark is believed only where the loop's machine code bears it out. */
#include "explain/reasons.h"

#include "base/spelling.h"
#include "module/name_parts.h"
#include "module/names.h"

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Whether the machine code bears a reason out. */
typedef gboolean Confirmation(const HlExaminedLoop *loop);

static gboolean has_reduction(const HlExaminedLoop *loop)
{
    for (guint i = 0; i < loop->chains->len; i++)
        if (hl_at(loop->chains, HlChain, i)->is_reduction)
            return TRUE;
    return FALSE;
}

static gboolean has_early_exit(const HlExaminedLoop *loop)
{
    return loop->exits > 1;
}

static gboolean has_call(const HlExaminedLoop *loop)
{
    return loop->has_call;
}

static gboolean has_branches(const HlExaminedLoop *loop)
{
    return loop->shown.has_branches;
}

typedef struct {
    HlObstacle obstacle;
    const char *const *patterns;
    Confirmation *confirm; /* may be NULL */
    const char *plain;
} LoopReason;

/* The first row that matches a remark counts. GCC tries several vector sizes, and says "unsupported
 * data-type" or "no vectype" of the smallest whatever stopped the others, so those two have no row. */
static const LoopReason loop_reasons[] = {
    {HL_OBSTACLE_FLOAT_ORDER, PATTERNS("*reorder floating-point*", "*unsafe fp math*"), has_reduction,
     "that would reorder floating-point operations, which changes how the result is rounded"},
    {HL_OBSTACLE_OTHER,
     PATTERNS("*call instruction cannot be*", "*library call cannot be*", "statement clobbers memory*",
              "*relevant stmt not supported: * (*"),
     has_call, "the loop calls a function that has no vector form"},
    {HL_OBSTACLE_EARLY_EXIT,
     PATTERNS("*early exit*", "*number of loop iterations*", "*control flow in loop*",
              "*control flow is not understood*", "*multiple exits*", "*uncountable*",
              "*number of iterations cannot be computed*"),
     has_early_exit, "the loop can end in the middle of an iteration, as at a `break` or a failed check"},
    {HL_OBSTACLE_TRIP_COUNT,
     PATTERNS("*number of loop iterations*", "*number of iterations cannot be computed*", "*uncountable*"),
     NULL, "the number of iterations is not known when the loop starts"},
    {HL_OBSTACLE_OTHER, PATTERNS("*control flow*", "*switch statement*", "*unsupported switch*"),
     has_branches, "the loop has branches that cannot be turned into selections"},
    {HL_OBSTACLE_OTHER,
     PATTERNS("*unsafe dependent memory*", "*possible dependence between*", "*bad data dependence*"), NULL,
     "an iteration may read what an earlier one wrote"},
    {HL_OBSTACLE_ALIASING,
     PATTERNS("*cannot identify array bounds*", "*reorder memory operations*", "*possible alias involving*",
              "*evolution of base is not affine*", "*data ref analysis failed*"),
     NULL, "it cannot tell which memory the loop touches, and so whether the iterations are independent"},
    {HL_OBSTACLE_OTHER,
     PATTERNS("*could not be identified as reduction*", "*unsupported use in stmt*",
              "*Unknown def-use cycle*", "*unidentified PHI*"),
     NULL, "each iteration needs a value that the one before computed"},
    {HL_OBSTACLE_CHEAP_COST_MODEL, PATTERNS("*would need a runtime al* check*", "*would need to be peeled*"),
     NULL,
     "at -O2, GCC leaves a loop alone if its vector form would need an overlap check or a scalar remainder"},
    {HL_OBSTACLE_OTHER,
     PATTERNS("*vectorization is not beneficial*", "*vectorization not profitable*",
              "*cost model: the vector iteration*"),
     NULL, "it expects the vector form to be no faster"},
    {HL_OBSTACLE_OTHER, PATTERNS("*explicitly disabled*"), NULL, "a pragma or a flag forbids that"},
    {HL_OBSTACLE_OTHER,
     PATTERNS("*instruction cannot be vectorized*", "*instruction return type*",
              "*relevant stmt not supported*", "*atomic ordering or volatile*", "*volatile type*"),
     NULL, "one of its operations has no vector form"},
};

static const struct {
    const char *const *patterns;
    const char *plain;
} call_reasons[] = {
    {PATTERNS("*noinline*"), "it is marked as never to be inlined"},
    {PATTERNS("*recursive*"), "it is recursive"},
    {PATTERNS("*function not inlinable*"),
     "it is marked `noinline`, or uses something that rules inlining out"},
    {PATTERNS("*interposable*", "*overwritten at link time*"),
     "another definition may replace it when the program is linked"},
    {PATTERNS("*conflicting attributes*", "*option mismatch*", "*attribute mismatch*"),
     "it is compiled with other options than its caller"},
    {PATTERNS("*too costly*", "*limit reached*", "*code would grow*", "*code size would grow*"),
     "it expects the larger code to cost more than the call"},
    {PATTERNS("*definition is unavailable*", "*body not available*"),
     "its code is compiled separately from this call"},
};

static void gather_remarks(const HlExamined *examined, const HlExaminedLoop *loop, GPtrArray *own,
                           GPtrArray *shared)
{
    const HlRemarks *remarks = examined->options->remarks;
    const HlSourcePlace *place = &loop->shown.place;
    hl_remarks_find(remarks, HL_REMARK_VECTORISER, place->file, place->line,
                    place->function->origin == HL_ORIGIN_TOOLCHAIN ? shared : own);
    HL_EACH_INDEX (i, loop->instructions) {
        hl_body_frames(examined->body, hl_flow_instruction(examined->flow, i)->address, examined->frames);
        const HlFrame *frame = hl_at(examined->frames, HlFrame, 0);
        gboolean is_own = frame->function->origin >= examined->options->own_origin;
        hl_remarks_find(remarks, HL_REMARK_VECTORISER, frame->file, frame->line, is_own ? own : shared);
    }
}

static const HlRemark *first_matching(GPtrArray *remarks, const char *const *patterns)
{
    for (guint i = 0; i < remarks->len; i++)
        if (hl_any_wildcard_matches(patterns, ((const HlRemark *)remarks->pdata[i])->text))
            return remarks->pdata[i];
    return NULL;
}

static HlCompilerReason reason_of(const HlExamined *examined, const HlRemark *remark, const char *plain)
{
    return (HlCompilerReason){
        hl_intern(examined->explanation->strings, plain),
        hl_explanation_text(examined->explanation, "%s:%u: %s", remark->file, remark->line, remark->text)};
}

void hl_find_reason_for_loop(const HlExamined *examined, HlExaminedLoop *loop)
{
    if (!examined->options->remarks || !loop->shown.is_innermost || loop->shown.vector_bits ||
        loop->shown.is_remainder)
        return;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    gather_remarks(examined, loop, own, shared);
    for (const LoopReason *reason = loop_reasons; reason < loop_reasons + G_N_ELEMENTS(loop_reasons);
         reason++) {
        if (reason->confirm && !reason->confirm(loop))
            continue;
        const HlRemark *remark = first_matching(own, reason->patterns);
        if (!remark && reason->confirm)
            remark = first_matching(shared, reason->patterns);
        if (remark) {
            loop->obstacle = reason->obstacle;
            loop->shown.not_vectorised = reason_of(examined, remark, reason->plain);
            return;
        }
    }
    const HlRemark *unknown = first_matching(own, PATTERNS("loop not vectorized: *"));
    if (unknown) {
        g_autofree char *plain =
            g_strdup_printf("of this, in the compiler's words: %s", strchr(unknown->text, ':') + 2);
        loop->shown.not_vectorised = reason_of(examined, unknown, plain);
    }
}

/* glibc's headers give `sscanf`, `strtol` and their kin a symbol for each version of the C standard. */
static const char *declared_name(const char *symbol)
{
    gboolean has_version = g_str_has_prefix(symbol, "__isoc99_") || g_str_has_prefix(symbol, "__isoc23_");
    return has_version ? symbol + strlen("__isoc99_") : symbol;
}

/* LLVM starts with the callee's symbol. GCC writes `CALLER/1 -> CALLEE/2`, with declarations for names in
 * C++. */
static gboolean is_about_callee(const HlRemark *remark, const char *callee)
{
    g_autofree char *name = g_strndup(callee, strcspn(callee, "@"));
    const char *arrow = strstr(remark->text, " -> ");
    if (arrow) {
        g_autofree char *declaration = g_strndup(arrow, strcspn(arrow, "/"));
        return hl_name_has(declaration, (HlWord){hl_name_last_part(declared_name(name)), TRUE});
    }
    const char *start = remark->text + (remark->text[0] == '\'');
    g_autofree char *symbol = g_strndup(start, strcspn(start, "' "));
    g_autofree char *named = hl_symbol_name(symbol);
    return strcmp(named, name) == 0;
}

HlCompilerReason hl_reason_for_call(const HlExamined *examined, guint32 call, const char *callee)
{
    if (!examined->options->remarks)
        return (HlCompilerReason){0};
    hl_body_frames(examined->body, hl_flow_instruction(examined->flow, call)->address, examined->frames);
    const HlFrame *frame = hl_at(examined->frames, HlFrame, 0);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    hl_remarks_find(examined->options->remarks, HL_REMARK_INLINER, frame->file, frame->line, remarks);

    /* A line may have several calls. */
    for (guint i = remarks->len; i-- > 0;)
        if (!is_about_callee(remarks->pdata[i], callee))
            g_ptr_array_remove_index(remarks, i);

    for (guint i = 0; i < G_N_ELEMENTS(call_reasons); i++) {
        const HlRemark *remark = first_matching(remarks, call_reasons[i].patterns);
        if (remark)
            return reason_of(examined, remark, call_reasons[i].plain);
    }
    return (HlCompilerReason){0};
}
