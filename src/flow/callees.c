/* Follows calls through the PLT and the GOT, and looks for the ways out of each callee. */
#include "flow/callees.h"

#include "module/failures.h"

#define PLT_SUFFIX "@plt"

void hl_callees_init(HlCallees *callees, HlModule *module, HlDisassembler *disassembler)
{
    *callees = (HlCallees){module, disassembler, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void hl_callees_clear(HlCallees *callees)
{
    g_clear_pointer(&callees->known, g_hash_table_unref);
}

static HlCallee imported(const char *name)
{
    static const char *const final[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "_Exit",
                                        "quick_exit",
                                        "err",
                                        "errx",
                                        "longjmp",
                                        "_longjmp",
                                        "siglongjmp",
                                        "__longjmp_chk",
                                        "pthread_exit",
                                        "__assert_fail",
                                        "__chk_fail",
                                        "__stack_chk_fail",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "__cxa_bad_cast",
                                        "__cxa_bad_typeid",
                                        "__cxa_call_unexpected",
                                        "__cxa_throw_bad_array_new_length",
                                        "_Unwind_Resume",
                                        "std::terminate",
                                        "std::rethrow_exception",
                                        NULL};
    gboolean never_returns = g_strv_contains(final, name) || hl_is_failure_report(name);
    return (HlCallee){.name = name, .never_returns = never_returns};
}

/* Every indirect jump counts as a tail call here, which errs on the safe side. */
static HlCallee read_body(const HlCallees *callees, HlBody *body, guint64 entry)
{
    g_autoptr(HlDisassembly) code = hl_body_disassemble(body, callees->disassembler, NULL);
    HlCallee callee = {entry};
    if (!code || code->undecoded || code->instructions->len == 0)
        return callee;
    gboolean returns = FALSE;
    HlFlow last_flow = HL_FLOW_NEXT;
    for (guint i = 0; i < code->instructions->len; i++) {
        const HlMeaning *meaning = &hl_at(code->instructions, HlDecoded, i)->meaning;
        gboolean jumps = meaning->flow == HL_FLOW_JUMP || meaning->flow == HL_FLOW_BRANCH;
        if (jumps && (meaning->ref != HL_REF_CODE || !hl_body_has(body, meaning->target)))
            callee.has_tail_call = TRUE;
        if (meaning->flow == HL_FLOW_RETURN)
            returns = TRUE;
        if (!meaning->is_padding)
            last_flow = meaning->flow;
    }
    gboolean runs_off_the_end = last_flow == HL_FLOW_NEXT || last_flow == HL_FLOW_BRANCH;
    if (runs_off_the_end)
        callee.has_tail_call = TRUE;
    callee.never_returns = !returns && !callee.has_tail_call;
    return callee;
}

/* A recording has no code of a function without samples, but it has its name. */
static const char *name_at(HlModule *module, const HlBody *body, guint64 address)
{
    if (body)
        return hl_body_scope(body, 0)->function->name;
    HlPlace place;
    gboolean is_named = module->ops->describe(module, address, &place) && place.name && place.offset == 0;
    return is_named ? place.name : "";
}

static HlCallee read_code(const HlCallees *callees, guint64 address)
{
    HlModule *module = callees->module;
    HlBody *body = module->ops->body_at(module, address);
    const char *name = name_at(module, body, address);
    if (!g_str_has_suffix(name, PLT_SUFFIX))
        return body ? read_body(callees, body, address)
                    : (HlCallee){address, .never_returns = hl_is_failure_report(name)};
    g_autofree char *bare = g_strndup(name, strlen(name) - strlen(PLT_SUFFIX));
    return imported(hl_intern(module->strings, bare));
}

static HlCallee remember(HlCallees *callees, guint64 address, HlCallee callee)
{
    g_hash_table_insert(callees->known, GSIZE_TO_POINTER(address), g_memdup2(&callee, sizeof callee));
    return callee;
}

HlCallee hl_callee_at(HlCallees *callees, guint64 address)
{
    const HlCallee *known = g_hash_table_lookup(callees->known, GSIZE_TO_POINTER(address));
    return known ? *known : remember(callees, address, read_code(callees, address));
}

static HlCallee read_slot(HlCallees *callees, guint64 address)
{
    HlPlace place;
    if (!callees->module->ops->describe(callees->module, address, &place) || place.kind != HL_PLACE_SLOT)
        return (HlCallee){0};
    return place.target ? hl_callee_at(callees, place.target) : imported(place.name);
}

HlCallee hl_callee_of(HlCallees *callees, const HlDecoded *instruction)
{
    guint64 target = instruction->meaning.target;
    if (instruction->meaning.ref == HL_REF_CODE)
        return hl_callee_at(callees, target);
    if (instruction->meaning.ref != HL_REF_MEMORY)
        return (HlCallee){0};
    const HlCallee *known = g_hash_table_lookup(callees->known, GSIZE_TO_POINTER(target));
    return known ? *known : remember(callees, target, read_slot(callees, target));
}
