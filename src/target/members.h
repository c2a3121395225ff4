/* Members of the JSON that build tools write, whatever is missing or of another type. */
#pragma once

#include <glib.h>
#include <json-c/json.h>

/* json-c's own type, under a name for which scope cleanup can be defined here. */
typedef json_object HlDocument;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDocument, json_object_put)

/* "" for all but a string. */
static inline const char *hl_text_of(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static inline const char *hl_member_text(json_object *object, const char *key)
{
    return hl_text_of(json_object_object_get(object, key));
}

/* NULL past the end. */
static inline json_object *hl_item_at(json_object *list, gsize index)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, index) : NULL;
}

static inline json_object *hl_member_at(json_object *object, const char *key, gsize index)
{
    return hl_item_at(json_object_object_get(object, key), index);
}

static inline gboolean hl_member_has(json_object *object, const char *key, const char *text)
{
    json_object *item;
    for (gsize i = 0; (item = hl_member_at(object, key, i)); i++)
        if (strcmp(hl_text_of(item), text) == 0)
            return TRUE;
    return FALSE;
}
