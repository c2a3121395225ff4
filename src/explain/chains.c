/* Finds the dependency chains that run from one iteration of a loop into the next.
 *
 * A processor overlaps iterations, unless each needs a result of the one before. For each register, the path
 * of one iteration is walked once, following all that depends on the value which the register had at its
 * start. If the register's final value is among those, the slowest route between the two is a chain. Chains
 * through memory, and those that take several iterations to close, are not found.
 *
 * The latencies are round figures for recent processors. They only decide whether a chain is worth a finding;
 * the cycles that the user sees come from llvm-mca. */
#include "explain/examined.h"

#define LOAD_LATENCY 5
#define DIVIDER_CYCLES 4 /* for which a division keeps the divider busy */
#define ISSUE_WIDTH 4.0  /* instructions in each cycle */
#define CLEARLY 1.5
#define MOST_PARALLEL_CHAINS 2

static guint latency_of(const HlOperation *operation)
{
    switch (operation->kind) {
    case HL_OP_MOVE:
        return 0;
    case HL_OP_MULTIPLY:
        return 3;
    case HL_OP_FLOAT_ADD:
    case HL_OP_FLOAT_EXTREME:
    case HL_OP_FLOAT_MULTIPLY:
    case HL_OP_FLOAT_FUSED:
        return 4;
    case HL_OP_DIVIDE:
    case HL_OP_FLOAT_DIVIDE:
    case HL_OP_FLOAT_ROOT:
        return 13;
    default:
        return 1;
    }
}

/* How one instruction of the path depends on the register's first value. */
typedef struct {
    gboolean depends;
    guint latency;    /* up to its result */
    guint32 previous; /* the position on the path of its slowest input; HL_NO_ID for that first value */
    guint input;      /* the register that holds this input */
    gboolean is_through_address;
} Link;

/* Fills in a link for each position on the path. Gives the position of the register's final value, or
 * HL_NO_ID if that does not depend on its first. */
static guint32 follow_register(const HlExamined *examined, const HlExaminedLoop *loop, guint start,
                               Link *links)
{
    HlRegisterSet dependent = hl_register_bit(start);
    guint32 writer[HL_REGISTERS] = {0}; /* by register: the position that last wrote it */
    writer[start] = HL_NO_ID;
    for (guint32 position = 0; position < loop->path->len; position++) {
        const HlOperation *operation = &examined->operations[*hl_at(loop->path, guint32, position)];
        HlRegisterSet address = operation->loads ? hl_address_registers(operation) : 0;
        Link *link = &links[position];
        *link = (Link){0};
        for (guint reg = 0; reg < HL_REGISTERS; reg++) {
            if (!hl_registers_have(dependent & (operation->reads | address), reg))
                continue;
            gboolean is_through_address = hl_registers_have(address, reg);
            guint before = writer[reg] == HL_NO_ID ? 0 : links[writer[reg]].latency;
            guint latency = before + latency_of(operation) + (is_through_address ? LOAD_LATENCY : 0);
            if (!link->depends || latency > link->latency)
                *link = (Link){TRUE, latency, writer[reg], reg, is_through_address};
        }
        dependent = link->depends ? dependent | operation->writes : dependent & ~operation->writes;
        for (guint reg = 0; reg < HL_REGISTERS; reg++)
            if (hl_registers_have(operation->writes, reg))
                writer[reg] = position;
    }
    return hl_registers_have(dependent, start) ? writer[start] : HL_NO_ID;
}

/* The associative operation that this step of a chain is; HL_OP_OTHER if it is none. */
static HlOperationKind reducing_kind(const HlOperation *operation, const Link *link)
{
    if (operation->kind == HL_OP_FLOAT_FUSED)
        return hl_registers_have(operation->addend, link->input) ? HL_OP_FLOAT_ADD : HL_OP_OTHER;
    gboolean is_associative = operation->kind == HL_OP_FLOAT_ADD || operation->kind == HL_OP_FLOAT_MULTIPLY ||
                              operation->kind == HL_OP_FLOAT_EXTREME;
    return is_associative ? operation->kind : HL_OP_OTHER;
}

/* Copying a running total, or storing it at a fixed address, does not use its steps. A prefix sum does. */
static gboolean uses_value(const HlExaminedLoop *loop, const HlOperation *operation)
{
    return operation->kind != HL_OP_MOVE || (hl_address_registers(operation) & loop->written);
}

static gboolean is_reduction(const HlExamined *examined, const HlExaminedLoop *loop, const HlChain *chain,
                             const Link *links)
{
    HlOperationKind common = HL_OP_MOVE;
    for (guint32 position = 0; position < loop->path->len; position++) {
        guint32 instruction = *hl_at(loop->path, guint32, position);
        const HlOperation *operation = &examined->operations[instruction];
        if (!links[position].depends || !uses_value(loop, operation))
            continue;
        HlOperationKind kind = reducing_kind(operation, &links[position]);
        if (kind == HL_OP_OTHER || !hl_indexes_have(chain->instructions, instruction) ||
            (common != HL_OP_MOVE && kind != common))
            return FALSE;
        common = kind;
    }
    return common != HL_OP_MOVE;
}

static HlChain trace_back(const HlExamined *examined, const HlExaminedLoop *loop, const Link *links,
                          guint32 last)
{
    HlChain chain = {hl_array_new(guint32), links[last].latency};
    for (guint32 position = last; position != HL_NO_ID; position = links[position].previous) {
        guint32 instruction = *hl_at(loop->path, guint32, position);
        const HlOperation *operation = &examined->operations[instruction];
        chain.has_load |= links[position].is_through_address;
        chain.has_multiply |= operation->kind == HL_OP_MULTIPLY || hl_is_float_arithmetic(operation);
        if (operation->kind != HL_OP_MOVE || links[position].is_through_address)
            g_array_prepend_val(chain.instructions, instruction);
    }
    for (guint32 position = 0; position < loop->path->len; position++)
        if (examined->operations[*hl_at(loop->path, guint32, position)].kind == HL_OP_CONTROL)
            chain.steers |= links[position].depends;
    chain.is_reduction = is_reduction(examined, loop, &chain, links);
    return chain;
}

static void clear_chain(gpointer chain)
{
    g_array_unref(((HlChain *)chain)->instructions);
}

static int longest_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlChain *)b)->latency, ((const HlChain *)a)->latency);
}

void hl_find_chains(const HlExamined *examined, HlExaminedLoop *loop)
{
    g_array_set_clear_func(loop->chains, clear_chain);
    if (!loop->is_tight || !loop->is_hot)
        return;
    g_autofree Link *links = g_new(Link, loop->path->len);
    for (guint reg = 0; reg < HL_REGISTER_FLAGS; reg++) {
        guint32 last =
            hl_registers_have(loop->written, reg) ? follow_register(examined, loop, reg, links) : HL_NO_ID;
        if (last == HL_NO_ID || links[last].latency == 0)
            continue;
        HlChain chain = trace_back(examined, loop, links, last);
        g_array_append_val(loop->chains, chain);
    }
    g_array_sort(loop->chains, longest_first);
}

gboolean hl_is_latency_bound(const HlExamined *examined, const HlExaminedLoop *loop)
{
    if (loop->chains->len == 0)
        return FALSE;
    guint longest = hl_at(loop->chains, HlChain, 0)->latency;
    /* Then the work is spread over independent chains already. */
    if (loop->chains->len > MOST_PARALLEL_CHAINS &&
        hl_at(loop->chains, HlChain, MOST_PARALLEL_CHAINS)->latency == longest)
        return FALSE;
    guint divider = 0;
    HL_EACH_INDEX (i, loop->path) {
        HlOperationKind kind = examined->operations[i].kind;
        if (kind == HL_OP_DIVIDE || kind == HL_OP_FLOAT_DIVIDE || kind == HL_OP_FLOAT_ROOT)
            divider += DIVIDER_CYCLES;
    }
    return longest >= CLEARLY * MAX(loop->path->len / ISSUE_WIDTH, divider);
}
