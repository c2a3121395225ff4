/* Writes numbers in their shortest form. */
#include "ui/html/column.h"

void hl_column_add(GString *column, double number)
{
    if (column->len > 0)
        g_string_append_c(column, ',');
    gboolean is_whole = number == (double)(gint64)CLAMP(number, -9e18, 9e18);
    g_string_append_printf(column, is_whole ? "%.0f" : "%.15g", number);
}

void hl_column_finish(GString *column, json_object *object, const char *key)
{
    g_string_prepend_c(column, '[');
    g_string_append_c(column, ']');
    json_object *list = json_object_new_array();
    json_object_set_serializer(list, json_object_userdata_to_json_string, strdup(column->str),
                               json_object_free_userdata);
    hl_json_set(object, key, list);
    g_string_truncate(column, 0);
}
