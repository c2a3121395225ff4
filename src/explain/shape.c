/* What the compiler made of a loop: its induction variables, its unrolling, its vectors, and its remainders.
 *
 * An induction variable is a register to which each iteration adds the same constant. No debug info says how
 * often a loop was unrolled. But a loop that was unrolled N times holds each of its operations a multiple of
 * N times, and steps by a multiple of N, so the greatest common divisor of those numbers is taken for N. */
#include "explain/examined.h"

#define SMALLEST_VECTOR_BYTES 16

static void find_written(const HlExamined *examined, HlExaminedLoop *loop)
{
    HL_EACH_INDEX (i, loop->instructions)
        loop->written |= examined->operations[i].writes;
    guint32 parent = hl_flow_loop(examined->flow, loop->id)->parent;
    if (parent != HL_NO_ID)
        examined->loops[parent].written |= loop->written;
}

static void find_steps(const HlExamined *examined, HlExaminedLoop *loop)
{
    HlRegisterSet irregular = 0;
    HL_EACH_INDEX (i, loop->path) {
        const HlOperation *operation = &examined->operations[i];
        if (operation->step)
            loop->steps[__builtin_ctzll(operation->writes)] += operation->step;
        else
            irregular |= operation->writes;
    }
    for (guint reg = 0; reg < HL_GENERAL_REGISTERS; reg++)
        if (hl_registers_have(irregular, reg))
            loop->steps[reg] = 0;
}

static gint64 step_of(const HlExaminedLoop *loop, guint reg)
{
    return reg < HL_GENERAL_REGISTERS ? loop->steps[reg] : 0;
}

gint64 hl_stride_of(const HlExaminedLoop *loop, const HlOperation *operation)
{
    const HlMemoryOperand *memory = &operation->memory;
    gboolean is_base_regular = !hl_registers_have(loop->written, memory->base) || step_of(loop, memory->base);
    gboolean is_index_regular =
        !hl_registers_have(loop->written, memory->index) || step_of(loop, memory->index);
    if (memory->size == 0 || !is_base_regular || !is_index_regular)
        return 0;
    return step_of(loop, memory->base) + memory->scale * step_of(loop, memory->index);
}

static guint64 common_divisor(guint64 a, guint64 b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* As opposed to keeping the loop going, or moving values about, which unrolling does not simply repeat. */
static gboolean is_work(const HlExaminedLoop *loop, const HlOperation *operation)
{
    gboolean is_step = operation->step && step_of(loop, (guint)__builtin_ctzll(operation->writes));
    gboolean is_copy = operation->kind == HL_OP_MOVE && !operation->stores;
    return !is_step && !is_copy && operation->kind != HL_OP_COMPARE && operation->kind != HL_OP_CONTROL &&
           operation->kind != HL_OP_ADDRESS;
}

static guint find_unrolling(const HlExamined *examined, const HlExaminedLoop *loop)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    guint64 factor = 0;
    HL_EACH_INDEX (i, loop->path) {
        const HlOperation *operation = &examined->operations[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, operation->mnemonic));
        if (is_work(loop, operation))
            g_hash_table_insert(counts, (gpointer)operation->mnemonic, GUINT_TO_POINTER(count + 1));
        guint64 stride = (guint64)ABS(hl_stride_of(loop, operation));
        if (stride && stride % operation->memory.size == 0)
            factor = common_divisor(factor, stride / operation->memory.size);
    }
    for (guint reg = 0; reg < HL_GENERAL_REGISTERS; reg++)
        factor = common_divisor(factor, (guint64)ABS(loop->steps[reg]));
    if (factor == 0 || g_hash_table_size(counts) == 0)
        return 1;
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (gpointer count; g_hash_table_iter_next(&each, NULL, &count);)
        factor = common_divisor(factor, GPOINTER_TO_UINT(count));
    return (guint)factor;
}

/* A scalar loop may hold a packed instruction or two, as for a conversion or to copy a struct. So a loop
 * counts as vectorised if it streams through memory in whole vectors, or if all its arithmetic is packed. */
static guint find_vector_bits(const HlExamined *examined, const HlExaminedLoop *loop)
{
    guint computed = 0;
    guint streamed = 0;
    gboolean has_scalar_floats = FALSE;
    HL_EACH_INDEX (i, loop->path) {
        const HlOperation *operation = &examined->operations[i];
        computed = MAX(computed, operation->vector_bits);
        has_scalar_floats |= hl_is_float_arithmetic(operation) && !operation->vector_bits;
        if (operation->memory.size >= SMALLEST_VECTOR_BYTES && hl_stride_of(loop, operation))
            streamed = MAX(streamed, 8U * operation->memory.size);
    }
    if (computed && (streamed || !has_scalar_floats))
        return computed;
    return loop->shown.has_branches || loop->has_call || has_scalar_floats ? 0 : streamed;
}

void hl_find_shape(const HlExamined *examined, HlExaminedLoop *loop)
{
    find_written(examined, loop);
    if (loop->path->len == 0)
        return;
    find_steps(examined, loop);
    loop->shown.unrolling = find_unrolling(examined, loop);
    loop->shown.vector_bits = find_vector_bits(examined, loop);
}

static gboolean is_wider_version(const HlExamined *examined, const HlExaminedLoop *wide,
                                 const HlExaminedLoop *of)
{
    gboolean is_same_loop =
        wide->shown.is_innermost && wide->shown.place.line == of->shown.place.line &&
        wide->scope == of->scope &&
        hl_flow_loop(examined->flow, wide->id)->parent == hl_flow_loop(examined->flow, of->id)->parent;
    if (!is_same_loop)
        return FALSE;
    if (wide->shown.vector_bits != of->shown.vector_bits)
        return wide->shown.vector_bits > of->shown.vector_bits;
    return wide->shown.unrolling > of->shown.unrolling;
}

void hl_find_remainders(HlExamined *examined)
{
    guint count = examined->flow->loops->len;
    for (guint i = 0; i < count; i++) {
        HlExaminedLoop *loop = &examined->loops[i];
        if (!loop->shown.is_innermost || loop->shown.place.line == 0)
            continue;
        for (guint other = 0; other < count; other++)
            loop->shown.is_remainder |= is_wider_version(examined, &examined->loops[other], loop);
    }
}
