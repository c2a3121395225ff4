/* The keys of `asm --diff` and `asm --callers`. */
#include "ui/json/compare.h"

void hl_json_changes(json_object *listing, const HlChanges *changes)
{
    json_object *diff = changes ? json_object_new_object() : NULL;
    hl_json_set(listing, "diff", diff);
    if (!changes)
        return;
    hl_json_flag(diff, "changed", changes->has_changes);
    hl_json_number(diff, "removed", changes->removed);
    hl_json_number(diff, "added", changes->added);
    json_object *rows = hl_json_list(diff, "rows");
    for (guint i = 0; i < changes->edits->len; i++) {
        const HlEdit *edit = hl_at(changes->edits, HlEdit, i);
        json_object *item = hl_json_item(rows);
        hl_json_text(item, "change", edit->sign == '+' ? "added" : edit->sign == '-' ? "removed" : "same");
        hl_json_text(item, "text", edit->row->text);
    }
}

void hl_json_callers(json_object *list, const HlFunction *function, GArray *callers)
{
    static const char *const uses[] = {"inlines", "calls", "address"};
    for (guint i = 0; i < callers->len; i++) {
        const HlCaller *caller = hl_at(callers, HlCaller, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "function", caller->function->name);
        hl_json_text(item, "callee", function->name);
        hl_json_text(item, "use", uses[caller->use]);
        hl_json_text(item, "host", caller->host->name);
        hl_json_place(item, caller->file, caller->line);
        hl_json_number(item, "count", caller->count);
    }
}

static void add_disagreement(json_object *list, const HlCrossCheck *check, const HlDisagreement *one)
{
    json_object *item = hl_json_item(list);
    hl_json_text(item, "function", one->function->name);
    hl_json_address(item, "address", one->address);
    json_object *readings = json_object_new_object();
    hl_json_set(item, "readings", readings);
    for (guint i = 0; i < check->decoders->len; i++) {
        if (!one->texts->pdata[i])
            continue;
        json_object *reading = json_object_new_object();
        hl_json_number(reading, "size", *hl_at(one->sizes, guint8, i));
        hl_json_text(reading, "text", one->texts->pdata[i]);
        hl_json_set(readings, hl_at(check->decoders, HlDecoderResult, i)->name, reading);
    }
}

void hl_json_cross_check(json_object *result, const HlCrossCheck *check)
{
    json_object *list = hl_json_list(result, "disassemblers");
    for (guint i = 0; i < check->decoders->len; i++) {
        const HlDecoderResult *decoder = hl_at(check->decoders, HlDecoderResult, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", decoder->name);
        hl_json_number(item, "instructions", (double)decoder->instructions);
        hl_json_text(item, "absent", decoder->absence);
    }
    list = hl_json_list(result, "disagreements");
    for (guint i = 0; i < check->disagreements->len; i++)
        add_disagreement(list, check, hl_at(check->disagreements, HlDisagreement, i));
}
