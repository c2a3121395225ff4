/* Picks a copy's instructions out of its body, and gives them their frames, costs and lines. */
#include "listing/listing.h"

#include "listing/flow.h"
#include "listing/lines.h"
#include "listing/operands.h"
#include "module/jit/jit.h"

struct HlLister {
    HlDisassembler *disassembler;
    HlOrigin own_origin;
    const HlCosts *costs;
    HlModule *module; /* keeps `body` alive */
    HlBody *body;
    HlDisassembly *disassembly;
};

HlLister *hl_lister_new(HlDisassembler *disassembler, HlOrigin own_origin, const HlCosts *costs)
{
    HlLister *lister = g_new(HlLister, 1);
    *lister = (HlLister){disassembler, own_origin, costs};
    return lister;
}

static void forget_body(HlLister *lister)
{
    lister->body = NULL;
    g_clear_pointer(&lister->disassembly, hl_disassembly_free);
    g_clear_pointer(&lister->module, hl_module_unref);
}

void hl_lister_free(HlLister *lister)
{
    forget_body(lister);
    g_free(lister);
}

/* FALSE if the instruction is not the copy's. */
static gboolean attribute(const HlListing *listing, HlOrigin least, GArray *frames,
                          HlInstruction *instruction)
{
    guint root = 0;
    while (root < frames->len && hl_at(frames, HlFrame, root)->scope != listing->copy.scope)
        root++;
    if (root == frames->len)
        return FALSE;
    guint shown = 0;
    while (shown < root && hl_at(frames, HlFrame, shown)->function->origin < least)
        shown++;
    const HlFrame *frame = hl_at(frames, HlFrame, shown);
    instruction->function = frame->function;
    instruction->file = frame->file;
    instruction->line = frame->line;
    instruction->library = shown > 0 ? frame[-1].function : NULL;
    return TRUE;
}

static gboolean starts_part(const HlBody *body, guint64 address)
{
    for (guint i = 1; i < body->ranges->len; i++)
        if (hl_at(body->ranges, HlRange, i)->start == address)
            return TRUE;
    return FALSE;
}

/* Gives, for each decoded instruction, its index in the listing or HL_NO_ID. */
static guint32 *select_instructions(const HlLister *lister, HlListing *listing)
{
    GArray *decoded = lister->disassembly->instructions;
    HlModule *module = listing->module;
    HlOrigin least = MIN(lister->own_origin, listing->function->origin);
    guint32 *listed = g_new(guint32, decoded->len);
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    g_autoptr(GArray) costly = hl_array_new(HlRange);
    guint32 gap = 0;
    gboolean in_new_part = FALSE;
    for (guint i = 0; i < decoded->len; i++) {
        const HlDecoded *one = hl_at(decoded, HlDecoded, i);
        HlRange range = {one->address, one->address + one->size};
        HlInstruction instruction = {one->address, module->ops->bytes(module, range).bytes, one->size,
                                     one->text, .meaning = one->meaning};
        in_new_part |= starts_part(lister->body, one->address);
        hl_body_frames(lister->body, one->address, frames);
        listed[i] = HL_NO_ID;
        if (!attribute(listing, least, frames, &instruction)) {
            gap += listing->instructions->len > 0 && !one->meaning.is_padding;
            continue;
        }
        instruction.gap = gap;
        instruction.starts_part = in_new_part;
        gap = 0;
        in_new_part = FALSE;
        if (lister->costs)
            instruction.cost = hl_costs_in(lister->costs, module, range);
        listing->cost.self += instruction.cost.self;
        listing->has_callees |= instruction.cost.callees != 0;
        if (instruction.cost.self != 0 || instruction.cost.callees != 0)
            g_array_append_val(costly, range);
        listing->size += one->meaning.is_padding ? 0 : one->size;
        listing->count += !one->meaning.is_padding;
        listed[i] = listing->instructions->len;
        g_array_append_val(listing->instructions, instruction);
    }
    if (listing->has_callees)
        listing->cost.callees = hl_costs_below(lister->costs, module, costly);
    return listed;
}

static void drop_trailing_padding(GArray *instructions)
{
    while (instructions->len > 1) {
        const HlInstruction *last = hl_last(instructions, HlInstruction);
        if (!last->meaning.is_padding || last->label || last->gap_label || last->cost.self != 0)
            break;
        g_array_set_size(instructions, instructions->len - 1);
    }
}

static void clear_annotation(gpointer annotation)
{
    g_free(((HlAnnotation *)annotation)->text);
}

GArray *hl_annotations_new(void)
{
    GArray *annotations = hl_array_new(HlAnnotation);
    g_array_set_clear_func(annotations, clear_annotation);
    return annotations;
}

static void note_jit(HlListing *listing)
{
    g_autofree char *runtime = hl_jit_runtime_of(listing->module);
    if (!runtime)
        return;
    g_autofree char *tier = hl_jit_tier_of(listing->function);
    listing->origin = "jit";
    listing->runtime = hl_intern(listing->strings, runtime);
    listing->tier = hl_intern(listing->strings, tier);
}

/* No disassembler could do better with the data in a stub. */
static void warn_of_undecoded(HlBody *body, const HlDisassembly *disassembly)
{
    const char *name = hl_body_scope(body, 0)->function->name;
    if (!disassembly->undecoded || hl_jit_is_stub(name))
        return;
    hl_warn(body->module->context->sink, "undecoded",
            "%s cannot decode all of %s, so what follows each " HL_UNDECODED " may be wrong\n"
            "another disassembler may do better: `hotloupe doctor` lists them",
            disassembly->decoder, name);
}

HlListing *hl_listing_new(HlLister *lister, HlCopy copy, const HlFunction *function, GError **error)
{
    if (lister->body != copy.body) {
        forget_body(lister);
        if (!(lister->disassembly = hl_body_disassemble(copy.body, lister->disassembler, error)))
            return NULL;
        lister->module = hl_module_ref(copy.body->module);
        lister->body = copy.body;
        warn_of_undecoded(copy.body, lister->disassembly);
    }
    HlListing *listing = g_new(HlListing, 1);
    *listing = (HlListing){.module = hl_module_ref(lister->module),
                           .copy = copy,
                           .function = function ? function : hl_copy_function(copy),
                           .origin = copy.scope ? "inlined" : "symbol",
                           .host = copy.scope ? hl_body_scope(copy.body, 0)->function : NULL,
                           .scope = hl_body_scope(copy.body, copy.scope),
                           .disassembler = lister->disassembly->decoder,
                           .arch = lister->disassembly->arch,
                           .instructions = hl_array_new(HlInstruction),
                           .loops = hl_array_new(HlLoop),
                           .lines = hl_array_new(HlListedLine),
                           .annotations = hl_annotations_new(),
                           .has_costs = lister->costs != NULL,
                           .strings = g_string_chunk_new(4096)};
    note_jit(listing);
    g_autofree guint32 *listed = select_instructions(lister, listing);
    g_autofree guint32 *target_labels =
        hl_listing_trace_flow(listing, lister->disassembly->instructions, listed, lister->disassembler);
    hl_listing_name_operands(listing, target_labels);
    drop_trailing_padding(listing->instructions);
    hl_listing_gather_lines(listing);
    return listing;
}

void hl_listing_free(HlListing *listing)
{
    g_string_chunk_free(listing->strings);
    g_array_unref(listing->annotations);
    g_array_unref(listing->lines);
    g_array_unref(listing->loops);
    g_array_unref(listing->instructions);
    hl_module_unref(listing->module);
    g_free(listing);
}

GPtrArray *hl_listing_same_code(const HlListing *listing)
{
    GPtrArray *others = g_ptr_array_new();
    if (listing->host)
        return others;
    g_ptr_array_add(others, (gpointer)hl_copy_function(listing->copy));
    g_ptr_array_extend(others, listing->copy.body->aliases, NULL, NULL);
    g_ptr_array_remove(others, (gpointer)listing->function);
    return others;
}

static int own_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE((*(const HlFunction *const *)b)->origin, (*(const HlFunction *const *)a)->origin);
}

static gboolean have_same_name(gconstpointer a, gconstpointer b)
{
    return strcmp(((const HlFunction *)a)->name, ((const HlFunction *)b)->name) == 0;
}

GPtrArray *hl_listing_inlined_by_jit(const HlListing *listing)
{
    GPtrArray *functions = g_ptr_array_new();
    const HlBody *body = listing->copy.body;
    for (guint32 scope = 1; listing->runtime && scope < body->scopes->len; scope++) {
        const HlFunction *function = hl_body_scope(body, scope)->function;
        if (!g_ptr_array_find_with_equal_func(functions, function, have_same_name, NULL))
            g_ptr_array_add(functions, (gpointer)function);
    }
    g_ptr_array_sort(functions, own_first);
    return functions;
}
