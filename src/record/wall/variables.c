/* A file's variables lie above its code, at a distance that its program headers give.
 *
 * The symbols of the profile's modules belong to the writer's thread. So a file is opened a second time here,
 * and its symbols are read only once a thread has waited on one of its variables. */
#include "record/wall/variables.h"

#include "module/demangle.h"
#include "module/elf/symbols.h"

typedef struct {
    HlElfFile *elf; /* NULL if it cannot be read */
    HlSymbols *symbols;
} File;

struct HlVariables {
    HlMachine *machine;
    GHashTable *files; /* File by HlModule */
};

static void free_file(gpointer data)
{
    File *file = data;
    g_clear_pointer(&file->symbols, hl_symbols_free);
    g_clear_pointer(&file->elf, hl_elf_file_free);
    g_free(file);
}

HlVariables *hl_variables_new(HlMachine *machine)
{
    HlVariables *variables = g_new(HlVariables, 1);
    *variables = (HlVariables){machine, g_hash_table_new_full(NULL, NULL, NULL, free_file)};
    return variables;
}

void hl_variables_free(HlVariables *variables)
{
    g_hash_table_unref(variables->files);
    g_free(variables);
}

static File *file_of(HlVariables *variables, HlModule *module)
{
    File *file = g_hash_table_lookup(variables->files, module);
    if (file)
        return file;
    file = g_new0(File, 1);
    g_hash_table_insert(variables->files, module, file);
    file->elf = module->path[0] == '/' ? hl_elf_file_open(module->path, NULL) : NULL;
    if (file->elf && g_strcmp0(file->elf->build_id, module->build_id) != 0)
        g_clear_pointer(&file->elf, hl_elf_file_free);
    return file;
}

/* The file's own address for one that is `distance` bytes from where its code places its first byte. FALSE
 * unless that is in writable data. */
static gboolean find_data_address(const HlElfFile *elf, guint64 distance, guint64 *address)
{
    *address = 0;
    for (guint i = 0; i < elf->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(elf->segments, GElf_Phdr, i);
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_flags & PF_X)
            *address = distance + segment->p_vaddr - segment->p_offset;
        if (segment->p_flags & PF_W && *address - segment->p_vaddr < segment->p_memsz)
            return TRUE;
    }
    return FALSE;
}

char *hl_variables_name(HlVariables *variables, guint32 pid, guint64 address)
{
    guint64 file_start = 0;
    HlModule *module = hl_machine_code_below(variables->machine, pid, address, &file_start);
    File *file = module ? file_of(variables, module) : NULL;
    guint64 inside = 0;
    if (!file || !file->elf || !find_data_address(file->elf, address - file_start, &inside))
        return NULL;
    if (!file->symbols)
        file->symbols = hl_symbols_read(file->elf, NULL);
    const HlSymbol *symbol = hl_symbols_at(file->symbols, inside);
    if (!symbol || symbol->is_sizeless)
        return NULL;
    /* Compilers add suffixes such as ".0" to the names of local variables. */
    guint8 language = 0;
    char *name = hl_demangle(symbol->name, &language);
    return name ? name : g_strndup(symbol->name, strcspn(symbol->name, ".@"));
}
