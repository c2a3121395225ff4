/* The keys of `diff --json`. */
#include "ui/json/diff.h"

#include "profile/completeness.h"
#include "ui/json/report.h"

static void set_change(json_object *object, const double *values, gboolean is_noise)
{
    hl_json_number(object, "old", values[HL_OLD]);
    hl_json_number(object, "new", values[HL_NEW]);
    hl_json_flag(object, "noise", is_noise);
}

static void set_calls(json_object *object, const HlDiff *diff, const double *calls)
{
    if (!diff->has_calls)
        return;
    hl_json_number(object, "old_calls", calls[HL_OLD]);
    hl_json_number(object, "new_calls", calls[HL_NEW]);
}

void hl_json_diff(json_object *result, const HlDiff *diff)
{
    const HlReading *newer = diff->readings[HL_NEW];
    hl_json_text(result, "kind", newer->profile->run.kind);
    hl_json_metric(result, "metric", newer->metric);
    g_autofree char *old_gaps = hl_profile_gaps(diff->readings[HL_OLD]->profile);
    g_autofree char *new_gaps = hl_profile_gaps(newer->profile);
    hl_json_flag(result, "fully_seen", !old_gaps && !new_gaps);
    set_change(result, diff->total, diff->is_noise);
    set_calls(result, diff, diff->calls);
    json_object *functions = hl_json_list(result, "functions");
    for (guint i = 0; i < diff->rows->len; i++) {
        const HlDiffRow *row = hl_at(diff->rows, HlDiffRow, i);
        const HlReading *reading = diff->readings[hl_diff_side(row)];
        guint32 id = row->function[hl_diff_side(row)];
        const HlFunction *function = hl_profile_function(reading->profile, id);
        json_object *item = hl_json_item(functions);
        hl_json_text(item, "name", hl_reading_name(reading, id));
        set_change(item, row->self, row->is_noise);
        hl_json_number(item, "old_total", row->total[HL_OLD]);
        hl_json_number(item, "new_total", row->total[HL_NEW]);
        set_calls(item, diff, row->calls);
        hl_json_flag(item, "gone", row->is_gone);
        hl_json_flag(item, "own", hl_profile_is_own(reading->profile, id));
        hl_json_place(item, function->file, function->line);
    }
}
