/* The keys of `asm --json` and `annotate --json`. */
#include "ui/json/listing.h"

#include "listing/notes.h"

static void add_cost(json_object *object, HlCost cost)
{
    hl_json_number(object, "value", cost.self);
    hl_json_number(object, "callees", cost.callees);
}

static void add_instruction(json_object *list, const HlListing *listing, const HlInstruction *instruction)
{
    json_object *item = hl_json_item(list);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < instruction->size; i++)
        g_string_append_printf(text, "%02x", instruction->bytes[i]);
    hl_json_address(item, "address", instruction->address);
    hl_json_text(item, "bytes", text->str);
    hl_json_text(item, "text", instruction->text);
    hl_json_place(item, instruction->file, instruction->line);
    if (listing->has_costs)
        add_cost(item, instruction->cost);

    g_string_printf(text, ".L%u", instruction->label);
    if (instruction->label)
        hl_json_text(item, "label", text->str);
    if (instruction->meaning.ref == HL_REF_CODE)
        hl_json_address(item, "target", instruction->meaning.target);
    if (instruction->table_targets)
        hl_json_text(item, "table_targets", instruction->table_targets);
    if (instruction->callee)
        hl_json_text(item, "callee", instruction->callee);
    if (instruction->comment)
        hl_json_text(item, "constant", instruction->comment);
    if (!hl_function_equal(instruction->function, hl_copy_function(listing->copy)))
        hl_json_text(item, "inlined_from", instruction->function->name);
    if (instruction->library)
        hl_json_text(item, "library", instruction->library->name);
    if (instruction->gap)
        hl_json_number(item, "gap", instruction->gap);
    if (instruction->meaning.is_padding)
        hl_json_flag(item, "padding", TRUE);
}

void hl_json_source(json_object *list, GArray *lines, gboolean has_costs)
{
    for (guint i = 0; i < lines->len; i++) {
        const HlListedLine *line = hl_at(lines, HlListedLine, i);
        json_object *item = hl_json_item(list);
        hl_json_place(item, line->file, line->line);
        hl_json_text(item, "text", line->text);
        if (has_costs)
            add_cost(item, line->cost);
    }
}

static json_object *new_notes(HlNotes notes)
{
    json_object *object = json_object_new_object();
    hl_json_number(object, "bounds_checks", notes.bounds_checks);
    hl_json_number(object, "panics", notes.panics);
    hl_json_number(object, "loop_divisions", notes.loop_divisions);
    hl_json_number(object, "vector_bits", notes.vector_bits);
    return object;
}

static void add_annotations(json_object *list, GArray *annotations)
{
    for (guint i = 0; i < annotations->len; i++) {
        const HlAnnotation *annotation = hl_at(annotations, HlAnnotation, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "kind", annotation->kind);
        hl_json_address(item, "address", annotation->address);
        hl_json_place(item, annotation->file, annotation->line);
        hl_json_text(item, "headline", annotation->headline);
        hl_json_text(item, "text", annotation->text);
    }
}

json_object *hl_json_listing(json_object *list, const HlListing *listing)
{
    json_object *item = hl_json_item(list);
    hl_json_text(item, "function", listing->function->name);
    hl_json_text(item, "instance", listing->function->instance);
    hl_json_place(item, listing->function->file, listing->function->line);
    hl_json_text(item, "origin", listing->origin);
    hl_json_text(item, "host", listing->host ? listing->host->name : NULL);
    json_object *call_site = listing->host ? json_object_new_object() : NULL;
    hl_json_set(item, "call_site", call_site);
    if (call_site)
        hl_json_place(call_site, listing->scope->call_file, listing->scope->call_line);
    hl_json_text(item, "module", listing->module->name);
    hl_json_text(item, "arch", listing->arch->name);
    hl_json_text(item, "disassembler", listing->disassembler);
    hl_json_text(item, "runtime", listing->runtime);
    hl_json_text(item, "tier", listing->tier);
    hl_json_number(item, "size", (double)listing->size);
    hl_json_text(item, "remark", listing->remark);
    g_autoptr(GPtrArray) same_code = hl_listing_same_code(listing);
    hl_json_function_names(item, "same_code_as", same_code);
    g_autoptr(GPtrArray) inlined = hl_listing_inlined_by_jit(listing);
    hl_json_function_names(item, "inlined_by_jit", inlined);
    hl_json_set(item, "notes", new_notes(hl_listing_notes(listing)));
    if (listing->has_costs) {
        add_cost(item, listing->cost);
        add_annotations(hl_json_list(item, "findings"), listing->annotations);
    }
    json_object *instructions = hl_json_list(item, "instructions");
    for (guint i = 0; i < listing->instructions->len; i++)
        add_instruction(instructions, listing, hl_at(listing->instructions, HlInstruction, i));
    hl_json_source(hl_json_list(item, "lines"), listing->lines, listing->has_costs);
    return item;
}
