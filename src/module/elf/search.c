/* Finds bodies by a word of a name, through an index that a large module keeps in the cache. */
#include "base/cache.h"
#include "base/files.h"
#include "module/elf/private.h"
#include "module/name_parts.h"
#include "module/names.h"

/* A smaller file is indexed in a few milliseconds. */
#define LARGE_FILE 1000000

/* NULL for a module whose index is not kept. A build id is not enough: `strip` keeps it, and another
 * hotloupe may spell names otherwise. */
static char *cache_key(const HlElfModule *elf)
{
    if (!elf->file->modified || (elf->dwarf && hl_dwarf_summary(elf->dwarf).is_split))
        return NULL;
    const HlElfFile *files[] = {elf->file, elf->debug_file, elf->shared_debug_file};
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "names %s ", elf->base.build_id ? elf->base.build_id : elf->base.path);
    gsize size = 0;
    for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
        gsize own = files[i] ? g_bytes_get_size(files[i]->bytes) : 0;
        g_string_append_printf(key, "%zu %" G_GINT64_FORMAT " ", own, files[i] ? files[i]->modified : 0);
        size += own;
    }
    return size >= LARGE_FILE && hl_append_file_stamp(key, "/proc/self/exe") ? g_strdup(key->str) : NULL;
}

static GBytes *get_index(HlElfModule *elf)
{
    g_autofree char *key = cache_key(elf);
    GBytes *index = key ? hl_cache_load(key) : NULL;
    hl_say(elf->base.context->sink, HL_SAY_DETAIL, "%s: %s", elf->base.path,
           index ? "its names are in the cache" : "indexing its names");
    if (index)
        return index;
    hl_elf_load(&elf->base);
    HlNameIndexer *indexer = hl_name_indexer_new();
    gboolean is_whole = !elf->dwarf || hl_dwarf_index_names(elf->dwarf, indexer);
    for (guint i = 0; i < elf->symbols->symbols->len; i++) {
        const HlSymbol *symbol = hl_at(elf->symbols->symbols, HlSymbol, i);
        g_autofree char *name = symbol->is_code && !symbol->is_plt ? hl_symbol_name(symbol->name) : NULL;
        if (!name)
            continue;
        hl_name_indexer_begin(indexer, (HlNameHolder){HL_NO_ID, symbol->range.start});
        hl_name_indexer_add(indexer, hl_name_indexer_append(indexer, name));
    }
    index = hl_name_indexer_finish(indexer);
    if (key && is_whole)
        hl_cache_store(key, index);
    return index;
}

/* guint64: sorted, and perhaps repeated. */
static GArray *find_addresses(HlElfModule *elf, HlWord word)
{
    g_autoptr(GArray) holders = hl_name_index_find(elf->name_index, word);
    GArray *addresses = hl_array_new(guint64);
    for (guint i = 0; i < holders->len; i++) {
        const HlNameHolder *holder = hl_at(holders, HlNameHolder, i);
        if (holder->unit == HL_NO_ID)
            g_array_append_val(addresses, holder->place);
        else if (elf->dwarf)
            hl_dwarf_add_addresses(elf->dwarf, *holder, addresses);
    }
    hl_array_sort(addresses, NULL);
    return addresses;
}

void hl_elf_search(HlElfModule *elf, const HlWord *word, GPtrArray *bodies)
{
    if (!elf->name_index)
        elf->name_index = get_index(elf);
    g_autoptr(GArray) addresses = find_addresses(elf, *word);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < addresses->len; i++) {
        HlBody *body = hl_elf_body_at(&elf->base, *hl_at(addresses, guint64, i));
        if (body && g_hash_table_add(seen, body))
            g_ptr_array_add(bodies, body);
    }
}
