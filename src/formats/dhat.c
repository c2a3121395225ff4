/* The JSON of Valgrind's DHAT, and of Rust's dhat crate. */
#include "formats/valgrind.h"
#include "profile/heap.h"

#include <json-c/json.h>

#define START_EXAMINED 200

static gboolean recognises(HlCursor bytes)
{
    static const char mark[] = "\"dhatFileVersion\"";
    return bytes.size > 0 && memmem(bytes.bytes, MIN(bytes.size, START_EXAMINED), mark, strlen(mark));
}

static json_object *list_of(json_object *object, const char *key)
{
    json_object *list = json_object_object_get(object, key);
    return json_object_is_type(list, json_type_array) ? list : NULL;
}

static gboolean read_point(HlImport *import, json_object *point, json_object *names)
{
    static const char *const keys[] = {[HL_HEAP_BYTES] = "tb",
                                       [HL_HEAP_ALLOCATIONS] = "tbk",
                                       [HL_HEAP_PEAK] = "gb",
                                       [HL_HEAP_LEAKED] = "eb"};
    json_object *numbers = list_of(point, "fs");
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (size_t i = 0; numbers && i < json_object_array_length(numbers); i++) {
        const char *name = json_object_get_string(
            json_object_array_get_idx(names, json_object_get_uint64(json_object_array_get_idx(numbers, i))));
        if (!name)
            return FALSE;
        g_ptr_array_add(frames, (gpointer)name);
    }
    double values[HL_HEAP_KEPT + 1] = {0};
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        values[i] = (double)json_object_get_uint64(json_object_object_get(point, keys[i]));
    hl_profile_add_sample(import->profile, (HlSample){0, hl_valgrind_stack(import, frames), HL_NO_ID},
                          values);
    import->profile->run.samples += json_object_get_uint64(json_object_object_get(point, "tbk"));
    return numbers != NULL;
}

static gboolean read_points(HlImport *import, json_object *root, GError **error)
{
    json_object *points = list_of(root, "pps");
    json_object *names = list_of(root, "ftbl");
    const char *mode = json_object_get_string(json_object_object_get(root, "mode"));
    if (!points || !names)
        return hl_fail(error, HL_ERROR_FAILED,
                       "it is truncated or damaged\n"
                       "copy it again");
    if (!mode || !g_str_has_suffix(mode, "heap"))
        return hl_fail(error, HL_ERROR_FAILED,
                       "it was made in DHAT's mode '%s'\n"
                       "only --mode=heap is read",
                       mode ? mode : "");
    hl_valgrind_begin(import, HL_HEAP_KEPT + 1, json_object_get_string(json_object_object_get(root, "cmd")));
    for (size_t i = 0; i < json_object_array_length(points); i++)
        if (!read_point(import, json_object_array_get_idx(points, i), names))
            return hl_fail(error, HL_ERROR_FAILED, "its entry %zu is damaged", i + 1);
    hl_heap_set_apart(import->profile);
    return TRUE;
}

static gboolean read_dhat(HlImport *import, GError **error)
{
    json_tokener *tokener = json_tokener_new();
    json_object *root = json_tokener_parse_ex(tokener, (const char *)import->bytes.bytes,
                                              (int)MIN(import->bytes.size, G_MAXINT));
    gboolean is_read = read_points(import, root, error);
    json_object_put(root);
    json_tokener_free(tokener);
    return is_read;
}

const HlImporter hl_dhat_importer = {"DHAT", recognises, read_dhat, .is_distinctive = TRUE};
