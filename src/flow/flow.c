/* Cuts a body's instructions into blocks, and joins those by edges. */
#include "flow/private.h"

/* The load of a table's entry stands at most this many instructions before its jump. */
#define DISPATCH_LENGTH 12

typedef struct {
    HlControlFlow *flow;
    HlCallees *callees;
    GArray *tables;  /* HlJumpTable */
    GArray *handled; /* HlHandledRange, by address */
    GArray
        *open_jumps; /* guint32: the blocks that end in an indirect jump whose targets may not all be known */
} Builder;

void hl_control_flow_free(HlControlFlow *flow)
{
    hl_disassembly_free(flow->code);
    hl_id_map_clear(&flow->by_address);
    g_free(flow->block_of);
    g_array_unref(flow->blocks);
    g_array_unref(flow->edges);
    g_array_unref(flow->loops);
    g_free(flow);
}

gboolean hl_flow_is_padding(const HlControlFlow *flow, guint32 block)
{
    for (guint32 i = hl_flow_block(flow, block)->first; i <= hl_flow_block(flow, block)->last; i++)
        if (!hl_flow_instruction(flow, i)->meaning.is_padding)
            return FALSE;
    return TRUE;
}

static void read_exception_tables(Builder *builder)
{
    HlControlFlow *flow = builder->flow;
    HlModule *module = flow->body->module;
    for (guint i = 0; module->ops->handled_ranges && i < flow->body->ranges->len; i++)
        if (!module->ops->handled_ranges(module, hl_at(flow->body->ranges, HlRange, i)->start,
                                         builder->handled))
            flow->unknown = "its exception table cannot be read";
    hl_array_sort(builder->handled, NULL);
}

/* The instruction at an address to which control may go; HL_NO_ID outside the body. */
static guint32 find_target(HlControlFlow *flow, guint64 address)
{
    guint32 target = hl_id_map_get(&flow->by_address, address);
    if (target == HL_NO_ID && hl_body_has(flow->body, address))
        flow->unknown = "it jumps into the middle of an instruction";
    return target;
}

/* A flag for each instruction that starts a block. */
static guint8 *find_block_starts(const Builder *builder)
{
    HlControlFlow *flow = builder->flow;
    guint8 *starts = g_new0(guint8, hl_flow_length(flow) + 1);
    starts[0] = TRUE;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlDecoded *instruction = hl_flow_instruction(flow, i);
        const HlMeaning *meaning = &instruction->meaning;
        if (meaning->flow != HL_FLOW_NEXT || !hl_flow_has_next(flow, i))
            starts[i + 1] = TRUE;
        guint32 target = meaning->ref == HL_REF_CODE ? find_target(flow, meaning->target) : HL_NO_ID;
        if (target != HL_NO_ID)
            starts[target] = TRUE;
        /* As a retpoline does. Its return address is then no caller's. */
        if (target != HL_NO_ID && target != 0 && meaning->flow == HL_FLOW_CALL)
            flow->unknown = "it calls into its own middle";
    }
    for (guint i = 0; i < builder->tables->len; i++) {
        GArray *targets = hl_at(builder->tables, HlJumpTable, i)->targets;
        for (guint j = 0; j < targets->len; j++)
            starts[*hl_at(targets, guint32, j)] = TRUE;
    }
    for (guint i = 0; i < builder->handled->len; i++) {
        guint32 pad = find_target(flow, hl_at(builder->handled, HlHandledRange, i)->landing_pad);
        if (pad != HL_NO_ID)
            starts[pad] = TRUE;
    }
    return starts;
}

static void make_blocks(const Builder *builder)
{
    HlControlFlow *flow = builder->flow;
    g_autofree guint8 *starts = find_block_starts(builder);
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        if (starts[i])
            hl_push(flow->blocks, HlBasicBlock, .first = i, .first_out = HL_NO_ID, .first_in = HL_NO_ID,
                    .dominator = HL_NO_ID, .loop = HL_NO_ID);
        hl_last(flow->blocks, HlBasicBlock)->last = i;
        flow->block_of[i] = flow->blocks->len - 1;
    }
    for (guint i = 0; i < builder->tables->len; i++) {
        GArray *targets = hl_at(builder->tables, HlJumpTable, i)->targets;
        for (guint j = 0; j < targets->len; j++)
            hl_flow_block(flow, flow->block_of[*hl_at(targets, guint32, j)])->is_address_taken = TRUE;
    }
    for (guint i = 0; i < builder->handled->len; i++) {
        guint32 pad = find_target(flow, hl_at(builder->handled, HlHandledRange, i)->landing_pad);
        if (pad != HL_NO_ID)
            hl_flow_block(flow, flow->block_of[pad])->is_landing_pad = TRUE;
    }
}

static void add_edge(HlControlFlow *flow, guint32 from, guint32 to_instruction, HlEdgeKind kind)
{
    guint32 to = flow->block_of[to_instruction];
    hl_push(flow->edges, HlEdge, from, to, kind, hl_flow_block(flow, from)->first_out,
            hl_flow_block(flow, to)->first_in);
    hl_flow_block(flow, from)->first_out = flow->edges->len - 1;
    hl_flow_block(flow, to)->first_in = flow->edges->len - 1;
}

/* Whether the stack is at that address as it is at a function's entry. Without a row, that is assumed. */
static gboolean has_no_frame(const HlControlFlow *flow, guint64 address)
{
    HlModule *module = flow->body->module;
    const HlFrameRegisters *registers = flow->code->arch->registers;
    HlUnwindRow row;
    if (!registers || !module->ops->unwind_row || !module->ops->unwind_row(module, address, &row))
        return TRUE;
    return row.cfa.kind == HL_RULE_REGISTER_PLUS && row.cfa.reg == registers->sp &&
           row.cfa.offset == registers->pushed_by_call;
}

static void add_direct_jump(HlControlFlow *flow, guint32 block, guint64 address)
{
    guint32 target = find_target(flow, address);
    if (target != HL_NO_ID)
        add_edge(flow, block, target, HL_EDGE_JUMP);
    else
        hl_flow_block(flow, block)->leaves =
            has_no_frame(flow, address) ? HL_LEAVES_BY_TAIL_CALL : HL_LEAVES_FOR_OTHER_PART;
}

/* The table that is named last between two instructions, or NULL. */
static const HlJumpTable *table_named_in(const Builder *builder, guint32 first, guint32 last)
{
    for (guint i = builder->tables->len; i-- > 0;) {
        const HlJumpTable *table = hl_at(builder->tables, HlJumpTable, i);
        if (table->named_by >= first && table->named_by <= last && !table->is_label)
            return table;
    }
    return NULL;
}

static gboolean loads_entry_in(const HlControlFlow *flow, guint32 first, guint32 last)
{
    for (guint32 i = first; i <= last; i++)
        if (hl_flow_instruction(flow, i)->meaning.loads_table_entry)
            return TRUE;
    return FALSE;
}

static gboolean ends_in_computed_jump(const HlControlFlow *flow, guint32 block)
{
    const HlMeaning *last = &hl_flow_instruction(flow, hl_flow_block(flow, block)->last)->meaning;
    return last->flow == HL_FLOW_JUMP && last->ref != HL_REF_CODE && last->ref != HL_REF_MEMORY;
}

/* Where its table is named far away, a jump gets an edge to every block whose address is taken. */
static void add_indirect_jump(const Builder *builder, guint32 index)
{
    HlControlFlow *flow = builder->flow;
    HlBasicBlock *block = hl_flow_block(flow, index);
    const HlDecoded *jump = hl_flow_instruction(flow, block->last);
    guint32 first = block->last - MIN(DISPATCH_LENGTH, block->last - block->first);
    const HlJumpTable *table = table_named_in(builder, first, block->last);
    HlCallee callee = hl_callee_of(builder->callees, jump);
    gboolean may_dispatch = table || (builder->tables->len > 0 && loads_entry_in(flow, first, block->last));
    if (ends_in_computed_jump(flow, index) && (!table || table->is_truncated))
        g_array_append_val(builder->open_jumps, index);
    if (table && table->is_truncated)
        flow->unknown = "only the start of its jump table is known";
    if (callee.entry || callee.name || (!may_dispatch && has_no_frame(flow, jump->address))) {
        block->leaves = HL_LEAVES_BY_TAIL_CALL;
        return;
    }
    for (guint i = 0; table && i < table->targets->len; i++)
        add_edge(flow, index, *hl_at(table->targets, guint32, i), HL_EDGE_TABLE);
    for (guint32 i = 0; !table && i < flow->blocks->len; i++)
        if (hl_flow_block(flow, i)->is_address_taken)
            add_edge(flow, index, hl_flow_block(flow, i)->first, HL_EDGE_TABLE);
    if (block->first_out == HL_NO_ID)
        flow->unknown = "it jumps to places that are known only at run time";
}

static void add_call(const Builder *builder, guint32 index)
{
    HlControlFlow *flow = builder->flow;
    HlBasicBlock *block = hl_flow_block(flow, index);
    const HlDecoded *call = hl_flow_instruction(flow, block->last);
    const HlHandledRange *handled = hl_array_find_range(builder->handled, call->address + call->size - 1);
    guint32 pad = handled ? find_target(flow, handled->landing_pad) : HL_NO_ID;
    if (pad != HL_NO_ID)
        add_edge(flow, index, pad, HL_EDGE_UNWIND);
    gboolean returns = hl_flow_has_next(flow, block->last) && call[1].meaning.flow != HL_FLOW_TRAP &&
                       !hl_flow_block(flow, index + 1)->is_landing_pad &&
                       !hl_callee_of(builder->callees, call).never_returns;
    if (returns)
        add_edge(flow, index, block->last + 1, HL_EDGE_NEXT);
    else
        block->leaves = HL_LEAVES_FOR_GOOD;
}

static void add_edges(const Builder *builder, guint32 index)
{
    HlControlFlow *flow = builder->flow;
    HlBasicBlock *block = hl_flow_block(flow, index);
    const HlMeaning *meaning = &hl_flow_instruction(flow, block->last)->meaning;
    gboolean goes_on = meaning->flow == HL_FLOW_NEXT || meaning->flow == HL_FLOW_BRANCH;
    gboolean jumps = meaning->flow == HL_FLOW_JUMP || meaning->flow == HL_FLOW_BRANCH;
    if (goes_on && hl_flow_has_next(flow, block->last))
        add_edge(flow, index, block->last + 1, HL_EDGE_NEXT);
    if (jumps && meaning->ref == HL_REF_CODE)
        add_direct_jump(flow, index, meaning->target);
    else if (jumps)
        add_indirect_jump(builder, index);
    else if (meaning->flow == HL_FLOW_CALL)
        add_call(builder, index);
    else if (meaning->flow == HL_FLOW_RETURN)
        block->leaves = HL_LEAVES_BY_RETURN;
    else if (meaning->flow == HL_FLOW_TRAP)
        block->leaves = HL_LEAVES_FOR_GOOD;
}

/* A recording holds only the start of a jump table. Without these edges, the later cases of a `switch` would
 * be in no loop there. */
static void join_jumps_to_orphans(const Builder *builder)
{
    HlControlFlow *flow = builder->flow;
    g_autoptr(GArray) orphans = hl_array_new(guint32);
    for (guint32 i = 1; i < flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, i);
        const HlEdge *only = hl_flow_edge(flow, block->first_in);
        gboolean follows_only_padding = only && only->next_in == HL_NO_ID &&
                                        hl_flow_is_padding(flow, only->from) &&
                                        hl_flow_block(flow, only->from)->first_in == HL_NO_ID;
        if ((!only || follows_only_padding) && !hl_flow_is_padding(flow, i))
            g_array_append_val(orphans, block->first);
    }
    for (guint i = 0; i < builder->open_jumps->len; i++)
        for (guint j = 0; j < orphans->len; j++)
            add_edge(flow, *hl_at(builder->open_jumps, guint32, i), *hl_at(orphans, guint32, j),
                     HL_EDGE_TABLE);
}

/* Code to which nothing leads, in a function that has an indirect jump, shows that a table was missed. What
 * follows a call does not, as the compiler may not have known that the call never returns. */
static void look_for_missed_tables(HlControlFlow *flow)
{
    gboolean has_indirect_jump = FALSE;
    gboolean has_orphan = FALSE;
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, i);
        const HlMeaning *last = &hl_flow_instruction(flow, block->last)->meaning;
        if (ends_in_computed_jump(flow, i))
            has_indirect_jump = TRUE;
        gboolean is_explained = i == 0 || block->first_in != HL_NO_ID || block->is_landing_pad ||
                                block->is_address_taken || block[-1].leaves == HL_LEAVES_FOR_GOOD;
        if (!is_explained && last->flow != HL_FLOW_TRAP && !hl_flow_is_padding(flow, i))
            has_orphan = TRUE;
    }
    if (has_indirect_jump && has_orphan)
        flow->unknown = "it jumps to places that are known only at run time";
}

HlControlFlow *hl_control_flow_new(HlBody *body, HlCallees *callees, GError **error)
{
    HlDisassembly *code = hl_body_disassemble(body, callees->disassembler, error);
    if (!code)
        return NULL;
    HlControlFlow *flow = g_new(HlControlFlow, 1);
    *flow = (HlControlFlow){body,
                            code,
                            .block_of = g_new(guint32, code->instructions->len),
                            .blocks = hl_array_new(HlBasicBlock),
                            .edges = hl_array_new(HlEdge),
                            .loops = hl_array_new(HlNaturalLoop)};
    if (hl_flow_length(flow) == 0) {
        flow->unknown = "it has no code";
        return flow;
    }
    for (guint32 i = 0; i < hl_flow_length(flow); i++)
        hl_id_map_intern(&flow->by_address, hl_flow_instruction(flow, i)->address, i);
    g_autoptr(GArray) tables = hl_find_jump_tables(flow);
    g_autoptr(GArray) handled = hl_array_new(HlHandledRange);
    g_autoptr(GArray) open_jumps = hl_array_new(guint32);
    Builder builder = {flow, callees, tables, handled, open_jumps};
    read_exception_tables(&builder);
    make_blocks(&builder);
    for (guint32 i = 0; i < flow->blocks->len; i++)
        add_edges(&builder, i);
    look_for_missed_tables(flow);
    if (flow->unknown)
        join_jumps_to_orphans(&builder);
    if (code->undecoded)
        flow->unknown = "it has bytes that cannot be decoded";
    hl_find_dominators_and_loops(flow);
    return flow;
}
