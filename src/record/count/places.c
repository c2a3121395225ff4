/* Opens each object once. */
#include "record/count/places.h"

#include "module/elf/elf.h"

/* Valgrind takes only an object's .text section for its code. */
#define OUTSIDE_OBJECTS "[PLT stubs and generated code]"

GHashTable *hl_module_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)hl_module_unref);
}

static HlModule *open_object(const HlPlaces *places, const char *path)
{
    HlModule *module = places->modules ? g_hash_table_lookup(places->modules, path) : NULL;
    if (module)
        return hl_module_ref(module);
    g_autoptr(HlElfFile) file = g_path_is_absolute(path) ? hl_elf_file_peek(path) : NULL;
    if (!file)
        return NULL;
    if (places->written && file->modified > places->written) {
        hl_say(places->context->sink, HL_SAY_DETAIL,
               "%s may be newer than this profile, so only Callgrind's own names are shown for it", path);
        return NULL;
    }
    module = hl_elf_module_open(path, places->context, NULL);
    if (module && places->modules)
        g_hash_table_insert(places->modules, g_strdup(path), hl_module_ref(module));
    return module;
}

/* HL_NO_ID if it cannot be used. */
static guint32 module_of(HlPlaces *places, const char *path)
{
    if (!places->module_ids)
        places->module_ids = g_hash_table_new(NULL, NULL);
    gpointer known;
    if (g_hash_table_lookup_extended(places->module_ids, path, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_autoptr(HlModule) module = open_object(places, path);
    guint32 id = module ? hl_profile_add_module(places->profile, module) : HL_NO_ID;
    g_hash_table_insert(places->module_ids, (gpointer)path, GUINT_TO_POINTER(id));
    return id;
}

guint32 hl_places_locate(HlPlaces *places, const HlCallgrindPlace *place)
{
    const HlCallgrindFunction *function = hl_callgrind_function(places->data, place->function);
    guint32 module = function->object && place->address ? module_of(places, function->object) : HL_NO_ID;
    if (module != HL_NO_ID)
        return hl_profile_intern_location(places->profile, module, place->address);
    if (!function->object && g_str_has_prefix(function->name, "0x"))
        return hl_profile_intern_name(places->profile, OUTSIDE_OBJECTS);
    return places->by_name ? places->by_name(place, function, places->by_name_data)
                           : hl_profile_intern_name(places->profile, function->name);
}

void hl_places_clear(HlPlaces *places)
{
    g_clear_pointer(&places->module_ids, g_hash_table_unref);
}
