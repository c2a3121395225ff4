/* Opens an ELF module, and ties its parts together. */
#include "module/elf/elf.h"

#include "base/files.h"
#include "module/elf/archive.h"
#include "module/elf/branches.h"
#include "module/elf/debug_file.h"
#include "module/elf/private.h"
#include "module/elf/symbol_table.h"
#include "module/names.h"

#include <sys/auxv.h>

/* A table of so many bytes takes much longer to read than a thread takes to start. */
#define LARGE_SYMBOL_TABLE 200000

static void note_language(HlElfModule *elf, const char *symbol)
{
    if (!hl_symbol_may_be_mangled(symbol))
        return;
    gboolean is_rust = g_str_has_prefix(symbol, "_R") || strcmp(symbol, "rust_eh_personality") == 0;
    if (is_rust || (elf->language == HL_LANGUAGE_C && g_str_has_prefix(symbol, "_Z")))
        elf->language = is_rust ? HL_LANGUAGE_RUST : HL_LANGUAGE_CXX;
    if (elf->facts.main_crate ||
        !(strstr(symbol, "4main17h") || (is_rust && g_str_has_suffix(symbol, "4main"))))
        return;
    g_autofree char *name = hl_symbol_name(symbol);
    char *separator = strstr(name, "::");
    if (separator && strcmp(separator, "::main") == 0) {
        *separator = '\0';
        elf->facts.main_crate = hl_intern(elf->base.strings, name);
    }
}

static void find_language(HlElfModule *elf)
{
    HlCursor comment = hl_elf_section_raw(elf->file, hl_elf_section(elf->file, ".comment"));
    elf->language = HL_LANGUAGE_C;
    while (hl_cursor_left(&comment) > 0)
        if (g_str_has_prefix(hl_cursor_string(&comment), "rustc"))
            elf->language = HL_LANGUAGE_RUST;
    for (guint i = 0; elf->symbols->has_mangled_names && i < elf->symbols->symbols->len; i++)
        note_language(elf, hl_at(elf->symbols->symbols, HlSymbol, i)->name);
}

static void find_go_root(HlElfModule *elf)
{
    static const char known_file[] = "runtime/proc.go";
    for (guint i = 0; i < elf->symbols->symbols->len; i++) {
        const HlSymbol *symbol = hl_at(elf->symbols->symbols, HlSymbol, i);
        const char *file = strcmp(symbol->name, "runtime.main") == 0
                               ? hl_dwarf_position(elf->dwarf, symbol->range.start).file
                               : NULL;
        if (file && g_str_has_suffix(file, known_file))
            elf->facts.go_root = g_string_chunk_insert_len(elf->base.strings, file,
                                                           (gssize)(strlen(file) - strlen(known_file)));
    }
}

static gpointer read_symbols(gpointer data)
{
    HlElfModule *elf = data;
    HlSymbols *symbols = hl_symbols_read(elf->file, elf->debug_file);
    elf->lone_jumps = hl_elf_lone_jumps(elf->file, symbols);
    return symbols;
}

static gboolean has_many_symbols(const HlElfFile *file)
{
    const HlElfSection *table = file ? hl_elf_section(file, ".symtab") : NULL;
    return table && table->header.sh_size >= LARGE_SYMBOL_TABLE;
}

HlElfModule *hl_elf_open_dwarf(HlModule *module)
{
    HlElfModule *elf = (HlElfModule *)module;
    if (elf->has_opened_dwarf)
        return elf;
    elf->has_opened_dwarf = TRUE;
    const HlContext *context = module->context;
    elf->debuginfod = (HlDebuginfod){context->sink, module->name};
    if (!hl_elf_has_dwarf(elf->file))
        elf->debug_file = hl_elf_find_debug_file(elf->file, &elf->debuginfod, context);
    if (has_many_symbols(elf->file) || has_many_symbols(elf->debug_file))
        elf->symbol_reader = hl_task_start(read_symbols, elf);
    elf->facts = (HlOriginFacts){.path = module->path,
                                 .is_executable = module->is_executable,
                                 .include = hl_settings_get_list(context->settings, "own.include"),
                                 .exclude = hl_settings_get_list(context->settings, "own.exclude")};

    HlElfFile *holder = elf->debug_file ? elf->debug_file : elf->file;
    g_autoptr(GError) error = NULL;
    if (hl_elf_has_dwarf(holder))
        elf->shared_debug_file = hl_elf_find_shared_debug_file(holder, &elf->debuginfod, context);
    if (hl_elf_has_dwarf(holder) &&
        !(elf->dwarf = hl_dwarf_open(holder, elf->shared_debug_file, module, &elf->facts, &error)))
        hl_warn(context->sink, "debug-info", "cannot read the debug info in %s: %s", holder->path,
                error->message);
    elf->facts.has_own_source = elf->dwarf && hl_dwarf_summary(elf->dwarf).has_own_source;
    return elf;
}

HlElfModule *hl_elf_load(HlModule *module)
{
    HlElfModule *elf = hl_elf_open_dwarf(module);
    if (elf->symbols)
        return elf;
    elf->symbols =
        elf->symbol_reader ? hl_task_finish(g_steal_pointer(&elf->symbol_reader)) : read_symbols(elf);
    elf->completed = g_hash_table_new(NULL, NULL);
    find_language(elf);
    if (elf->dwarf)
        hl_dwarf_set_symbols(elf->dwarf, elf->symbols);
    if (elf->dwarf && hl_elf_section(elf->file, ".go.buildinfo"))
        find_go_root(elf);
    return elf;
}

static HlCursor read_bytes(HlModule *module, HlRange range)
{
    HlCursor rest = hl_elf_read(((HlElfModule *)module)->file, range.start);
    return hl_cursor_slice(&rest, range.end - range.start);
}

static gboolean unwind_row(HlModule *module, guint64 address, HlUnwindRow *row)
{
    HlCallFrames *frames = ((HlElfModule *)module)->call_frames;
    return frames && hl_call_frames_row(frames, address, row);
}

/* With LLD a segment's address is not its offset, and two segments may share a page of the file. */
static gboolean address_of_offset(HlModule *module, guint64 offset, guint64 *address)
{
    GArray *segments = ((HlElfModule *)module)->file->segments;
    for (guint i = 0; i < segments->len; i++) {
        const GElf_Phdr *segment = hl_at(segments, GElf_Phdr, i);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return TRUE;
        }
    }
    return FALSE;
}

/* Reads the file's own table, as `symbols` belongs to another thread. */
static HlRange find_main(const HlElfFile *file)
{
    HlSymbolTable table = hl_symbol_table(file, hl_elf_section(file, ".symtab"));
    GElf_Sym symbol;
    for (guint32 i = 1; hl_symbol_table_get(&table, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            g_strcmp0(hl_symbol_table_name(&table, &symbol), "main") == 0)
            return (HlRange){symbol.st_value, symbol.st_value + symbol.st_size};
    return (HlRange){0};
}

static gboolean is_in_main(HlModule *module, guint64 address)
{
    HlElfModule *elf = (HlElfModule *)module;
    if (module->is_executable && !elf->has_sought_main)
        elf->main = find_main(elf->file);
    elf->has_sought_main = TRUE;
    return hl_range_has(elf->main, address);
}

static guint64 pointer_at(HlModule *module, guint64 address)
{
    const HlElfModule *elf = hl_elf_load(module);
    const HlSlot *slot = hl_symbols_slot(elf->symbols, address);
    if (slot)
        return slot->target;
    HlCursor word = hl_elf_read(elf->file, address);
    return hl_cursor_uint(&word, elf->file->word_size);
}

static void clear(HlModule *module)
{
    HlElfModule *elf = (HlElfModule *)module;
    if (elf->symbol_reader)
        elf->symbols = hl_task_finish(elf->symbol_reader);
    g_clear_pointer(&elf->project_folders, g_ptr_array_unref);
    g_clear_pointer(&elf->name_index, g_bytes_unref);
    g_clear_pointer(&elf->completed, g_hash_table_unref);
    g_clear_pointer(&elf->by_stem, g_array_unref);
    hl_id_map_clear(&elf->plain_bodies);
    g_clear_pointer(&elf->lone_jumps, g_array_unref);
    g_clear_pointer(&elf->branches, g_array_unref);
    g_clear_pointer(&elf->constant_references, g_array_unref);
    g_clear_pointer(&elf->relocations, g_array_unref);
    g_strfreev(elf->facts.include);
    g_strfreev(elf->facts.exclude);
    g_clear_pointer(&elf->dwarf, hl_dwarf_free);
    g_clear_pointer(&elf->symbols, hl_symbols_free);
    g_clear_pointer(&elf->shared_debug_file, hl_elf_file_free);
    g_clear_pointer(&elf->debug_file, hl_elf_file_free);
    g_clear_pointer(&elf->call_frames, hl_call_frames_free);
    hl_elf_file_free(elf->file);
}

/* libc can be run too, but unlike a program it has a soname. */
static gboolean is_executable(const HlElfFile *file)
{
    gboolean has_interpreter = hl_elf_section(file, ".interp") != NULL;
    HlCursor dynamic = hl_elf_section_raw(file, hl_elf_section(file, ".dynamic"));
    while (hl_cursor_left(&dynamic) > 0) {
        guint64 tag = hl_cursor_uint(&dynamic, file->word_size);
        guint64 value = hl_cursor_uint(&dynamic, file->word_size);
        if (tag == DT_FLAGS_1 && (value & DF_1_PIE))
            return TRUE;
        has_interpreter &= tag != DT_SONAME;
    }
    return has_interpreter || file->header.e_type == ET_EXEC;
}

HlModule *hl_elf_module_new(HlElfFile *file, const char *name, const HlContext *context)
{
    static const HlModuleOps ops = {.body_at = hl_elf_body_at,
                                    .bodies = hl_elf_bodies,
                                    .bytes = read_bytes,
                                    .describe = hl_elf_describe,
                                    .clear = clear,
                                    .load_spans = hl_elf_load_spans,
                                    .read_source = hl_elf_read_source,
                                    .debug_advice = hl_elf_debug_advice,
                                    .unwind_row = unwind_row,
                                    .address_of_offset = address_of_offset,
                                    .code_kind = hl_elf_code_kind,
                                    .link = hl_elf_link,
                                    .scope_spans = hl_elf_scope_spans,
                                    .is_in_main = is_in_main,
                                    .handled_ranges = hl_elf_handled_ranges,
                                    .pointer_at = pointer_at};
    if (!file)
        return NULL;
    HlElfModule *elf = hl_module_alloc(sizeof *elf, &ops, name, context);
    HlModule *module = &elf->base;
    elf->file = file;
    module->build_id = g_strdup(file->build_id);
    module->arch = file->arch;
    module->is_executable = is_executable(file);
    module->has_fixed_addresses = file->header.e_type == ET_EXEC;
    if (module->arch && module->arch->registers && file->header.e_type != ET_REL)
        elf->call_frames = hl_call_frames_new(file, module->arch->registers);
    return module;
}

HlModule *hl_elf_module_open_as(const char *path, const char *name, const HlContext *context, GError **error)
{
    return hl_elf_module_new(hl_elf_file_open_as(path, name, error), name, context);
}

void hl_elf_module_set_root(HlModule *module, const char *root)
{
    HlElfFile *file = ((HlElfModule *)module)->file;
    module->root = file->root = root;
    g_free(file->path);
    file->path = g_strdup(module->path);
}

HlModule *hl_elf_module_open(const char *path, const HlContext *context, GError **error)
{
    g_autofree char *name = g_canonicalize_filename(path, NULL);
    g_auto(HlElfImage) image = hl_elf_image_load(path, 0, error);
    if (image.bytes && hl_is_archive(image.bytes))
        return hl_archive_module_new(image.bytes, image.facts.modified, name, context, error);
    return hl_elf_module_new(hl_elf_file_of_image(&image, path, error), name, context);
}

HlModule *hl_elf_module_open_vdso(const HlContext *context, GError **error)
{
    const Elf64_Ehdr *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    if (!image) {
        hl_fail(error, HL_ERROR_NOT_FOUND, "this kernel maps no vDSO");
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_bytes_new(image, image->e_shoff + (gsize)image->e_shnum * image->e_shentsize);
    return hl_elf_module_new(hl_elf_file_new(bytes, "[vdso]", error), "[vdso]", context);
}

HlRange hl_elf_module_text(const HlModule *module)
{
    const HlElfSection *text = hl_elf_section(((const HlElfModule *)module)->file, ".text");
    return text ? (HlRange){text->header.sh_addr, text->header.sh_addr + text->header.sh_size} : (HlRange){0};
}

const HlElfFile *hl_elf_module_file(const HlModule *module)
{
    return ((const HlElfModule *)module)->file;
}

int hl_elf_module_parameter_register(HlModule *module, guint64 entry, guint position, const char *member)
{
    HlDwarf *dwarf = hl_elf_load(module)->dwarf;
    return dwarf ? hl_dwarf_parameter_register(dwarf, entry, position, member) : -1;
}

const HlSymbol *hl_elf_module_symbol(HlModule *module, guint64 address)
{
    return hl_symbols_at(hl_elf_load(module)->symbols, address);
}
