/* A recording keeps only the functions that had samples, so only its binary can tell that one no longer
 * exists. */
#include "module/elf/elf.h"
#include "module/find.h"
#include "profile/diff.h"

/* Each takes a search of the binary. */
#define MAX_SEARCHES 40

/* The new profile's build of `old`, or NULL. */
static const HlModule *successor_of(const HlModule *old, const HlProfile *new)
{
    const HlModule *program = NULL;
    guint programs = 0;
    for (guint i = 0; i < new->modules->len; i++) {
        const HlModule *module = new->modules->pdata[i];
        if (strcmp(module->name, old->name) == 0)
            return module;
        program = module->is_executable ? module : program;
        programs += module->is_executable != FALSE;
    }
    return old->is_executable && programs == 1 ? program : NULL;
}

/* NULL if the file has been rebuilt since, or cannot tell which functions were inlined. */
static HlModule *open_whole(const HlModule *kept)
{
    if (!kept->build_id || !g_file_test(kept->path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(HlModule) whole = hl_elf_module_open(kept->path, kept->context, NULL);
    gboolean serves =
        whole && g_strcmp0(whole->build_id, kept->build_id) == 0 && !hl_module_debug_advice(whole);
    return serves ? g_steal_pointer(&whole) : NULL;
}

static gboolean has_function(HlModule *module, const HlFunction *function)
{
    /* A closure's name holds its line, so the function around it stands in. */
    g_autofree char *name = g_strndup(function->name, hl_function_owner_length(function));
    g_autoptr(HlPattern) pattern = hl_pattern_new(name);
    g_autoptr(GPtrArray) matches = hl_module_find(module, pattern);
    for (guint i = 0; i < matches->len; i++)
        if (g_str_has_prefix(((const HlMatch *)matches->pdata[i])->function->name, name))
            return TRUE;
    return FALSE;
}

static void unref_if_any(gpointer module)
{
    if (module)
        hl_module_unref(module);
}

void hl_diff_find_gone(HlDiff *diff)
{
    const HlProfile *old = diff->readings[HL_OLD]->profile;
    g_autoptr(GHashTable) opened = g_hash_table_new_full(NULL, NULL, NULL, unref_if_any);
    guint searches = 0;
    for (guint i = 0; i < diff->rows->len && searches < MAX_SEARCHES; i++) {
        HlDiffRow *row = hl_at(diff->rows, HlDiffRow, i);
        if (row->function[HL_NEW] != HL_NO_ID)
            continue;
        const HlModule *module = hl_profile_function_module(old, row->function[HL_OLD]);
        const HlModule *kept = module ? successor_of(module, diff->readings[HL_NEW]->profile) : NULL;
        if (!kept || g_strcmp0(kept->build_id, module->build_id) == 0)
            continue;
        if (!g_hash_table_contains(opened, kept))
            g_hash_table_insert(opened, (gpointer)kept, open_whole(kept));
        HlModule *whole = g_hash_table_lookup(opened, kept);
        searches += whole != NULL;
        row->is_gone = whole && !has_function(whole, hl_profile_function(old, row->function[HL_OLD]));
    }
}
