/* A compiler's remarks, joined with one small function as `explain` does it. */
#include "explain/reasons.h"
#include "fuzz.h"

/* The seeds' source is this one line, and has a loop that calls this function. */
#define SEED_FILE "/seed/loop.c"
#define SEED_LINE 1
#define SEED_CALLEE "callee"

#define CODE_ADDRESS 0x1000

/* A loop with a call, a branch and two exits, so that the code confirms most reasons. */
static const guint8 code[] = {
    0xff, 0xd5,             /* call rbp */
    0x85, 0xc0, 0x78, 0x0a, /* test eax, eax; js to the ret */
    0x74, 0x04,             /* jz past the addition */
    0xf2, 0x0f, 0x58, 0xc1, /* addsd xmm0, xmm1 */
    0xff, 0xcb, 0x75, 0xf0, /* dec ebx; jnz to the call */
    0xc3,                   /* ret */
};

static HlCursor read_code(HlModule *module, HlRange range)
{
    HlCursor rest = hl_cursor_at(hl_cursor(code, sizeof code), range.start - CODE_ADDRESS);
    return hl_cursor_slice(&rest, range.end - range.start);
}

static void load_spans(HlModule *module, HlBody *body)
{
    hl_push(body->spans, HlSpan, *hl_at(body->ranges, HlRange, 0), SEED_FILE, SEED_LINE);
}

static void clear_nothing(HlModule *module)
{
}

/* Its one body is that loop. */
static HlModule *new_module(const HlContext *context)
{
    static const HlModuleOps ops = {.body_at = hl_module_no_body,
                                    .bytes = read_code,
                                    .describe = hl_module_no_place,
                                    .clear = clear_nothing,
                                    .load_spans = load_spans};
    HlModule *module = hl_module_alloc(sizeof *module, &ops, "loop", context);
    module->arch = hl_arch_by_name("x86_64");
    HlFunction *function = hl_module_new_function(module);
    *function = (HlFunction){
        .name = "loop", .instance = "loop", .file = SEED_FILE, .line = SEED_LINE, .origin = HL_ORIGIN_OWN};
    HlBody *body = hl_module_new_body(module);
    hl_push(body->ranges, HlRange, CODE_ADDRESS, CODE_ADDRESS + sizeof code);
    hl_push(body->scopes, HlScope, .function = function, .parent = HL_NO_ID);
    return module;
}

static void find_reasons(const HlRemarks *remarks, const HlContext *context)
{
    g_autoptr(HlModule) module = new_module(context);
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(context, HL_SYNTAX_FLOW, NULL);
    g_auto(HlCallees) callees;
    hl_callees_init(&callees, module, disassembler);
    g_autoptr(HlExplanation) explanation = hl_explanation_new();
    g_autoptr(GArray) scopes = hl_push(hl_array_new(guint32), guint32, 0);
    HlExplainOptions options = {HL_ORIGIN_OWN, .remarks = remarks};
    g_autoptr(HlExamined) examined =
        hl_examined_new(&options, explanation, &callees, module->bodies->pdata[0], scopes, NULL);
    g_assert(examined->flow->loops->len == 1);
    hl_find_reason_for_loop(examined, &examined->loops[0]);
    hl_reason_for_call(examined, 0, SEED_CALLEE);
}

/* The cache keeps remarks as they are printed. */
static void print_and_parse_again(const HlRemarks *remarks)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    hl_remarks_find(remarks, HL_REMARK_VECTORISER, SEED_FILE, SEED_LINE, found);
    hl_remarks_find(remarks, HL_REMARK_INLINER, SEED_FILE, SEED_LINE, found);
    g_autoptr(GString) printed = hl_remarks_print(found);
    hl_remarks_free(hl_remarks_parse(printed->str));
}

void fuzz_remarks(GBytes *input, const HlContext *context)
{
    g_autofree char *messages = g_strndup(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    g_autoptr(HlRemarks) remarks = hl_remarks_parse(messages ? messages : "");
    find_reasons(remarks, context);
    print_and_parse_again(remarks);
}
