/* A method is emptied if nothing that it computes can be seen from outside: it calls nothing, writes only to
 * its own stack frame, and returns nothing or a constant. The JIT often keeps a loop whose body it has
 * dropped. */
#include "bench/emptied.h"

#include "bench/assemblies.h"
#include "listing/listing.h"

/* In nanoseconds. An emptied loop may take any time, but a benchmark that is this slow is not worth the look.
 */
#define SLOWEST_CONSTANT 20
#define SLOWEST_LOOP 1e6

static gboolean matches(const char *pattern, const HlInstruction *instruction)
{
    return g_regex_match_simple(pattern, instruction->text, 0, 0);
}

static gboolean leaves_method(const HlListing *listing, const HlInstruction *instruction)
{
    const HlMeaning *meaning = &instruction->meaning;
    if (meaning->flow == HL_FLOW_JUMP || meaning->flow == HL_FLOW_BRANCH)
        return meaning->ref != HL_REF_CODE || !hl_body_has(listing->copy.body, meaning->target);
    return meaning->flow == HL_FLOW_CALL || meaning->is_unbounded;
}

static gboolean has_no_effect(const HlListing *listing, const HlInstruction *instruction)
{
    if (leaves_method(listing, instruction) || matches("^(lock|pause|.fence)", instruction))
        return FALSE;
    if (!matches("ptr \\[(?![re][sb]p)", instruction) || matches("^nop", instruction))
        return TRUE;
    /* A load whose value is dropped remains as a check for null. In a loop, loads may be what is measured. */
    gboolean writes = matches("^(?!cmp|test)\\w+ \\w+ ptr \\[", instruction);
    return !writes && listing->loops->len == 0;
}

static gboolean only_makes_constant(const HlInstruction *instruction)
{
    static const char *const forms =
        "^(ret|leave|nop|int3|vzeroupper|push|pop)\\b"
        "|^(add|sub|mov|lea) [re][sb]p,"               /* the frame */
        "|^mov \\w+ ptr \\[[re][sb]p[^\\]]*\\], \\w+$" /* Mono saves `this` there */
        "|^mov \\w+, -?(0x[0-9a-f]+|[0-9]+)$"
        "|^v?xor(p[sd])? (\\w+)(, \\g{-1})+$";
    gboolean loads_constant = instruction->comment && matches("^v?movs[sd] ", instruction);
    return loads_constant || matches(forms, instruction);
}

static gboolean is_emptied(const HlListing *listing, gboolean returns_nothing)
{
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        if (!(returns_nothing ? has_no_effect(listing, instruction) : only_makes_constant(instruction)))
            return FALSE;
    }
    return hl_arch_is_x86(listing->arch);
}

gboolean hl_method_is_emptied(const HlCandidate *candidate, const char *variant, const HlContext *context)
{
    const HlResult *result = candidate->result;
    double slowest = candidate->returns_nothing ? SLOWEST_LOOP : SLOWEST_CONSTANT;
    if (!candidate->method || result->allocated > 0 || result->least > slowest)
        return FALSE;
    g_autoptr(HlSink) held = hl_sink_new_holding(context->sink);
    HlContext quiet = {held, context->settings};
    g_autoptr(HlTarget) target = hl_assembly_target_open(candidate->program->assembly, variant, &quiet, NULL);
    HlFunction method = {candidate->method, candidate->method, .language = HL_LANGUAGE_CSHARP};
    g_autoptr(HlGeneratedCode) code =
        target ? hl_target_generate(target, &method, (HlRecipe){.variant = variant}, NULL) : NULL;
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new_of(&quiet, "zydis", HL_SYNTAX_INTEL, NULL);
    if (!code || !disassembler)
        return FALSE;
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_OWN, NULL);
    HlCopy copy = {hl_last(code->bodies, HlGeneratedBody)->body};
    g_autoptr(HlListing) listing = hl_listing_new(lister, copy, NULL, NULL);
    return listing && is_emptied(listing, candidate->returns_nothing);
}
