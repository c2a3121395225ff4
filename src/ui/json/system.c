/* The keys of `doctor --json` and `config --json`. */
#include "ui/json/system.h"

#include "base/arrays.h"

void hl_json_checks(json_object *result, GArray *outcomes)
{
    json_object *list = hl_json_list(result, "checks");
    for (guint i = 0; i < outcomes->len; i++) {
        const HlCheckOutcome *outcome = hl_at(outcomes, HlCheckOutcome, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", outcome->name);
        hl_json_text(item, "status", hl_check_status_name(outcome->status));
        hl_json_text(item, "text", outcome->text);
    }
}

void hl_json_setting(json_object *result, const HlSettings *settings, const char *key)
{
    json_object *item = hl_json_item(json_object_object_get(result, "settings"));
    hl_json_text(item, "key", key);
    hl_json_text(item, "value", hl_settings_get(settings, key));
    hl_json_text(item, "file", hl_settings_origin(settings, key));
}

void hl_json_written_file(json_object *result, const char *path)
{
    hl_json_text(result, "file", path);
}
