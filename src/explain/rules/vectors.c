/* The rules for loops that were not vectorised, and for those whose vectors are narrow.
 *
 * Most scalar loops cannot be vectorised at all, and the compiler's reason is then only shown beside the
 * loop. It becomes a finding where the machine code agrees with it, and one change would remove it. */
#include "explain/rules.h"

#define SSE_BITS 128

static guint32 first_on_path(const HlExamined *examined, const HlExaminedLoop *loop,
                             gboolean (*test)(const HlExaminedLoop *, const HlOperation *))
{
    HL_EACH_INDEX (i, loop->path)
        if (test(loop, &examined->operations[i]))
            return i;
    return HL_NO_ID;
}

static gboolean streams(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->memory.size > 0 &&
           ABS(hl_stride_of(loop, operation)) == operation->memory.size * (gint64)loop->shown.unrolling;
}

static gboolean stores_to_array(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->stores && (hl_address_registers(operation) & loop->written);
}

/* Constants, which have no base, and the stack are never suspected of changing. */
static gboolean reloads_variable(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->loads && !operation->stores && operation->memory.base != HL_NO_REGISTER &&
           operation->memory.base != HL_REGISTER_SP && !(hl_address_registers(operation) & loop->written);
}

static gboolean is_scalar_root(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->kind == HL_OP_FLOAT_ROOT && !operation->vector_bits;
}

static gboolean has_no_vector_form(const HlExaminedLoop *loop, const HlOperation *operation)
{
    gboolean is_indexed_by_data = operation->memory.size > 0 && !hl_stride_of(loop, operation) &&
                                  (hl_address_registers(operation) & loop->written);
    return operation->kind == HL_OP_DIVIDE || is_indexed_by_data;
}

/* For a negative argument, the inlined instruction falls back on the library's function, which sets errno. */
static gboolean falls_back_on_library(const HlExamined *examined, const HlExaminedLoop *loop)
{
    HL_EACH_INDEX (i, loop->instructions) {
        const char *name = examined->operations[i].kind == HL_OP_CONTROL ? hl_callee_name(examined, i) : NULL;
        if (name && g_str_has_prefix(name, "sqrt"))
            return TRUE;
    }
    return FALSE;
}

static void report_obstacle(const HlExamined *examined, const HlExaminedLoop *loop, HlAdviceId advice,
                            guint32 instruction, const char *because)
{
    HlCodeFinding finding = hl_finding_at(examined, advice, instruction, loop->self);
    finding.evidence = hl_explanation_text(
        examined->explanation,
        "The loop works on one element at a time. The compiler did not vectorise it because %s.", because);
    if (finding.advice == hl_advice(HL_ADVISE_FULL_VECTORISER))
        finding.place = loop->shown.place;
    finding.remark = loop->shown.not_vectorised.remark;
    hl_report(examined, &finding);
}

void hl_find_missed_vectors(const HlExamined *examined, const HlExaminedLoop *loop)
{
    if (!loop || !loop->is_tight || loop->shown.vector_bits || loop->shown.is_remainder)
        return;
    const char *plain = loop->shown.not_vectorised.plain;
    const HlChain *chain = loop->chains->len ? hl_at(loop->chains, HlChain, 0) : NULL;
    if (loop->obstacle == HL_OBSTACLE_FLOAT_ORDER && chain && chain->is_reduction) {
        report_obstacle(examined, loop, HL_ADVISE_REORDERING, hl_main_suspect(examined, chain->instructions),
                        plain);
        return;
    }
    if (loop->exits > 1 || (chain && (chain->has_load || chain->has_multiply)))
        return;
    guint32 store = first_on_path(examined, loop, stores_to_array);
    gboolean may_alias = loop->obstacle == HL_OBSTACLE_TRIP_COUNT || loop->obstacle == HL_OBSTACLE_ALIASING;
    if (may_alias && !loop->shown.has_branches && store != HL_NO_ID &&
        first_on_path(examined, loop, reloads_variable) != HL_NO_ID) {
        report_obstacle(examined, loop, HL_ADVISE_NO_ALIASING, store,
                        "this store might change the loop's bound or pointers, which it therefore loads "
                        "again in every iteration");
        return;
    }
    guint32 stream = first_on_path(examined, loop, streams);
    if (stream == HL_NO_ID || first_on_path(examined, loop, has_no_vector_form) != HL_NO_ID)
        return;
    guint32 root = first_on_path(examined, loop, is_scalar_root);
    if (root != HL_NO_ID && falls_back_on_library(examined, loop))
        report_obstacle(examined, loop, HL_ADVISE_NO_ERRNO, root,
                        "a square root of a negative number must set errno, which takes a call");
    else if (loop->obstacle == HL_OBSTACLE_CHEAP_COST_MODEL && !loop->shown.has_branches)
        report_obstacle(examined, loop, HL_ADVISE_FULL_VECTORISER, stream, plain);
}

static gboolean has_avx2(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2");
#else
    return FALSE;
#endif
}

/* No flag widens vectors that were written by hand. */
static gboolean uses_intrinsics(const HlExamined *examined, const HlExaminedLoop *loop)
{
    HL_EACH_INDEX (i, loop->path) {
        hl_body_frames(examined->body, hl_flow_instruction(examined->flow, i)->address, examined->frames);
        for (guint depth = 0; depth < examined->frames->len; depth++) {
            const char *name = hl_at(examined->frames, HlFrame, depth)->function->name;
            if (g_str_has_prefix(name, "_mm_") || strstr(name, "core_arch::"))
                return TRUE;
        }
    }
    return FALSE;
}

/* Code in the newer encoding was built for AVX already, and has narrow vectors by the compiler's choice. */
static gboolean computes_with_sse(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->vector_bits == SSE_BITS && operation->is_legacy_sse;
}

static gboolean has_stride(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return hl_stride_of(loop, operation) != 0;
}

void hl_find_narrow_vectors(const HlExamined *examined, const HlExaminedLoop *loop)
{
    if (!loop || loop->has_call || loop->shown.vector_bits != SSE_BITS || loop->shown.has_branches ||
        loop->exits > 1 || !has_avx2())
        return;
    guint32 packed = first_on_path(examined, loop, computes_with_sse);
    /* Wider vectors would not shorten a chain of single steps. */
    gboolean waits_for_scalars =
        hl_is_latency_bound(examined, loop) &&
        !examined->operations[*hl_last(hl_at(loop->chains, HlChain, 0)->instructions, guint32)].vector_bits;
    if (packed == HL_NO_ID || first_on_path(examined, loop, has_stride) == HL_NO_ID || waits_for_scalars ||
        uses_intrinsics(examined, loop))
        return;
    HlCodeFinding finding = hl_finding_at(examined, HL_ADVISE_WIDER_VECTORS, packed, loop->self);
    finding.evidence = hl_explanation_text(
        examined->explanation,
        "The loop uses 128-bit SSE vectors (%s), but this processor has AVX2, whose vectors have 256 "
        "bits. Wider vectors help most where the data fits in the cache.",
        examined->operations[packed].mnemonic);
    hl_report(examined, &finding);
}
