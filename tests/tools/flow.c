/* flow FILE: prints the control flow of each body, as a line of JSON. Blocks and loops go by their indexes,
 * with -1 for none. */
#include "flow/flow.h"
#include "module/elf/elf.h"

#include <stdio.h>

static const char *separator(guint index)
{
    return index > 0 ? ", " : "";
}

static void print_block(const HlControlFlow *flow, guint32 index)
{
    static const char *const kinds[] = {[HL_EDGE_NEXT] = "next",
                                        [HL_EDGE_JUMP] = "jump",
                                        [HL_EDGE_TABLE] = "table",
                                        [HL_EDGE_UNWIND] = "unwind"};
    const HlBasicBlock *block = hl_flow_block(flow, index);
    printf("{\"instructions\": [");
    for (guint32 i = block->first; i <= block->last; i++)
        printf("%s%" G_GUINT64_FORMAT, separator(i - block->first), hl_flow_instruction(flow, i)->address);
    printf("], \"edges\": [");
    guint printed = 0;
    HL_EACH_EDGE_OUT (edge, flow, index)
        printf("%s[%u, \"%s\"]", separator(printed++), edge->to, kinds[edge->kind]);
    printf("], \"dominator\": %d, \"loop\": %d}", (gint32)block->dominator, (gint32)block->loop);
}

static void print_flow(const HlControlFlow *flow)
{
    printf("{\"unknown\": \"%s\", \"blocks\": [", flow->unknown ? flow->unknown : "");
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        printf("%s", separator(i));
        print_block(flow, i);
    }
    printf("], \"loops\": [");
    for (guint32 i = 0; i < flow->loops->len; i++) {
        const HlNaturalLoop *loop = hl_flow_loop(flow, i);
        printf("%s{\"header\": %u, \"parent\": %d, \"depth\": %u}", separator(i), loop->header,
               (gint32)loop->parent, loop->depth);
    }
    printf("]}\n");
}

int main(int argc, char **argv)
{
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    HlContext context = {sink, settings};
    g_autoptr(HlModule) module = hl_elf_module_open(argc > 1 ? argv[1] : "", &context, NULL);
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new_of(&context, "zydis", HL_SYNTAX_FLOW, NULL);
    if (!module || !disassembler)
        return 1;
    g_auto(HlCallees) callees = {0};
    hl_callees_init(&callees, module, disassembler);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    module->ops->bodies(module, NULL, bodies);
    for (guint i = 0; i < bodies->len; i++) {
        g_autoptr(HlControlFlow) flow = hl_control_flow_new(bodies->pdata[i], &callees, NULL);
        if (!flow)
            return 1;
        print_flow(flow);
    }
    return 0;
}
