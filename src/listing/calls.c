/* Follows the addresses that instructions name. */
#include "listing/calls.h"

#include "listing/operands.h"
#include "module/failures.h"

const char *hl_use_text(HlUse use)
{
    return use == HL_USE_INLINES ? "inlines" : use == HL_USE_CALLS ? "calls" : "takes its address";
}

static guint64 entry_of(const HlBody *body)
{
    return hl_at(body->ranges, HlRange, 0)->start;
}

/* The address that the instruction names, looking through a GOT entry; 0 for none. */
static guint64 destination(HlModule *module, const HlMeaning *meaning)
{
    HlPlace place;
    if (meaning->ref != HL_REF_MEMORY)
        return hl_names_address(module, meaning) ? meaning->target : 0;
    return module->ops->describe(module, meaning->target, &place) && place.kind == HL_PLACE_SLOT
               ? place.target
               : 0;
}

/* Adds those that `bodies` does not have yet. */
static void add_callees(GPtrArray *bodies, const HlListing *listing)
{
    HlModule *module = listing->module;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlMeaning *meaning = &hl_at(listing->instructions, HlInstruction, i)->meaning;
        /* rustc loads a GOT entry into a register to call it several times. */
        guint64 address =
            meaning->ref == HL_REF_CODE || meaning->ref == HL_REF_MEMORY ? destination(module, meaning) : 0;
        HlBody *body = address ? module->ops->body_at(module, address) : NULL;
        const char *name = body ? hl_body_scope(body, 0)->function->name : NULL;
        if (body && body != listing->copy.body && entry_of(body) == address && !hl_is_failure_report(name) &&
            !g_str_has_suffix(name, "@plt") && !g_ptr_array_find(bodies, body, NULL))
            g_ptr_array_add(bodies, body);
    }
}

struct HlCalleeWalk {
    GPtrArray *bodies; /* in the order in which they were found */
    guint next;
    guint level_end; /* the bodies from here on are one call deeper than the last that was given */
    guint levels_left;
};

HlCalleeWalk *hl_callee_walk_new(guint depth)
{
    HlCalleeWalk *walk = g_new(HlCalleeWalk, 1);
    *walk = (HlCalleeWalk){g_ptr_array_new(), .levels_left = depth};
    return walk;
}

void hl_callee_walk_free(HlCalleeWalk *walk)
{
    g_ptr_array_unref(walk->bodies);
    g_free(walk);
}

void hl_callee_walk_skip(HlCalleeWalk *walk, HlBody *body)
{
    g_ptr_array_add(walk->bodies, body);
    walk->next = walk->bodies->len;
    walk->level_end = walk->bodies->len;
}

void hl_callee_walk_follow(HlCalleeWalk *walk, const HlListing *listing)
{
    if (walk->levels_left > 0)
        add_callees(walk->bodies, listing);
}

HlBody *hl_callee_walk_next(HlCalleeWalk *walk)
{
    if (walk->next == walk->bodies->len)
        return NULL;
    if (walk->next == walk->level_end) {
        walk->level_end = walk->bodies->len;
        walk->levels_left--;
    }
    return walk->bodies->pdata[walk->next++];
}

static gboolean add_calls(HlBody *body, HlDisassembler *disassembler, const HlIdMap *entries, GArray *callers,
                          GError **error)
{
    g_autoptr(HlDisassembly) disassembly = hl_body_disassemble(body, disassembler, error);
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    for (guint i = 0; disassembly && i < disassembly->instructions->len; i++) {
        const HlDecoded *one = hl_at(disassembly->instructions, HlDecoded, i);
        guint64 address = destination(body->module, &one->meaning);
        gboolean is_loop =
            address == entry_of(body) && one->meaning.ref == HL_REF_CODE && one->meaning.flow != HL_FLOW_CALL;
        if (!address || is_loop || hl_id_map_get(entries, address) == HL_NO_ID)
            continue;
        hl_body_frames(body, one->address, frames);
        const HlFrame *frame = hl_at(frames, HlFrame, 0);
        for (guint j = frames->len; j-- > 0;)
            if (hl_at(frames, HlFrame, j)->function->origin >= HL_ORIGIN_PROGRAM)
                frame = hl_at(frames, HlFrame, j);
        hl_push(callers, HlCaller, frame->function, hl_body_scope(body, 0)->function, frame->file,
                frame->line, one->meaning.flow == HL_FLOW_NEXT ? HL_USE_TAKES_ADDRESS : HL_USE_CALLS, 1);
    }
    return disassembly != NULL;
}

static int compare_callers(gconstpointer a, gconstpointer b)
{
    const HlCaller *left = a;
    const HlCaller *right = b;
    int order = strcmp(left->function->name, right->function->name);
    order = order ? order : g_strcmp0(left->file, right->file);
    order = order ? order : HL_COMPARE(left->line, right->line);
    order = order ? order : HL_COMPARE(left->use, right->use);
    return order ? order : strcmp(left->host->name, right->host->name);
}

GArray *hl_match_callers(const HlMatch *match, HlDisassembler *disassembler, GError **error)
{
    g_autoptr(GArray) uses = hl_array_new(HlCaller);
    g_auto(HlIdMap) entries = {0};
    for (guint i = 0; i < match->copies->len; i++) {
        HlCopy copy = *hl_at(match->copies, HlCopy, i);
        const HlScope *scope = hl_body_scope(copy.body, copy.scope);
        if (copy.scope == 0)
            hl_id_map_intern(&entries, entry_of(copy.body), i);
        else
            hl_push(uses, HlCaller, hl_body_scope(copy.body, scope->parent)->function,
                    hl_body_scope(copy.body, 0)->function, scope->call_file, scope->call_line, HL_USE_INLINES,
                    1);
    }
    HlModule *module = hl_at(match->copies, HlCopy, 0)->body->module;
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    if (entries.count > 0)
        module->ops->bodies(module, NULL, bodies);
    for (guint i = 0; i < bodies->len; i++)
        if (!add_calls(bodies->pdata[i], disassembler, &entries, uses, error))
            return NULL;
    g_array_sort(uses, compare_callers);
    GArray *callers = hl_array_new(HlCaller);
    for (guint i = 0; i < uses->len; i++) {
        if (i > 0 && compare_callers(hl_at(uses, HlCaller, i), hl_last(callers, HlCaller)) == 0)
            hl_last(callers, HlCaller)->count++;
        else
            g_array_append_vals(callers, hl_at(uses, HlCaller, i), 1);
    }
    return callers;
}
