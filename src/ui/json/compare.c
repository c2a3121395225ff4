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
