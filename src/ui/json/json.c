/* Thin helpers over json-c. */
#include "ui/json/json.h"

#include "module/function.h"

#include <math.h>

#define SCHEMA 1

json_object *hl_json_new_result(void)
{
    json_object *result = json_object_new_object();
    hl_json_number(result, "schema", SCHEMA);
    return result;
}

char *hl_json_finish(json_object *result, HlSink *sink)
{
    json_object *warnings = hl_json_list(result, "warnings");
    const HlWarning *warning;
    for (guint i = 0; (warning = hl_sink_warning(sink, i)); i++) {
        json_object *item = hl_json_item(warnings);
        hl_json_text(item, "kind", warning->kind);
        hl_json_text(item, "text", warning->text);
    }
    return g_strconcat(
        json_object_to_json_string_ext(result, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE),
        "\n", NULL);
}

void hl_json_set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void hl_json_text(json_object *object, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    hl_json_set(object, key, valid ? json_object_new_string(valid) : NULL);
}

json_object *hl_json_new_number(double number)
{
    if (!isfinite(number))
        return NULL;
    if (number == floor(number) && fabs(number) < 9e18)
        return json_object_new_int64((gint64)number);
    char text[32];
    g_snprintf(text, sizeof text, "%.15g", number);
    return json_object_new_double_s(number, text);
}

void hl_json_number(json_object *object, const char *key, double number)
{
    hl_json_set(object, key, hl_json_new_number(number));
}

void hl_json_flag(json_object *object, const char *key, gboolean flag)
{
    hl_json_set(object, key, json_object_new_boolean(flag != 0));
}

void hl_json_address(json_object *object, const char *key, guint64 address)
{
    char text[24];
    g_snprintf(text, sizeof text, "0x%" G_GINT64_MODIFIER "x", address);
    hl_json_text(object, key, text);
}

void hl_json_place(json_object *object, const char *file, guint32 line)
{
    hl_json_text(object, "file", file);
    hl_json_set(object, "line", line ? json_object_new_int64(line) : NULL);
}

json_object *hl_json_list(json_object *object, const char *key)
{
    json_object *list = json_object_new_array();
    hl_json_set(object, key, list);
    return list;
}

json_object *hl_json_item(json_object *list)
{
    json_object *item = json_object_new_object();
    json_object_array_add(list, item);
    return item;
}

void hl_json_function_names(json_object *object, const char *key, const GPtrArray *functions)
{
    json_object *list = hl_json_list(object, key);
    for (guint i = 0; i < functions->len; i++) {
        g_autofree char *name = g_utf8_make_valid(((const HlFunction *)functions->pdata[i])->name, -1);
        json_object_array_add(list, json_object_new_string(name));
    }
}
