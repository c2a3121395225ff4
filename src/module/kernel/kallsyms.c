/* Kernel functions by name from /proc/kallsyms, with their bytes from /proc/kcore: an ELF core file of the
 * kernel's memory, which can be read but not mapped. */
#include "module/elf/file.h"
#include "module/kernel/kernel.h"
#include "module/name_parts.h"
#include "module/names.h"

#include <fcntl.h>
#include <unistd.h>

/* Where the next symbol is further off, the space between is not code. */
#define LARGEST_FUNCTION 0x20000

typedef struct {
    HlRange range;
    const char *name;
    const char *owner; /* the loadable module, or NULL */
    gboolean is_code;
    HlBody *body;
} Symbol;

typedef struct {
    HlModule base;
    char *text;
    GArray *symbols;
    int core;           /* -1 if it cannot be opened */
    GArray *segments;   /* GElf_Phdr; NULL until bytes are first wanted */
    GHashTable *pieces; /* GBytes, by the address at which each was read */
    char *advice;
} Kallsyms;

static void read_symbols(Kallsyms *kallsyms)
{
    if (!g_file_get_contents("/proc/kallsyms", &kallsyms->text, NULL, NULL))
        return;
    for (char *rest = kallsyms->text, *line; (line = strsep(&rest, "\n"));) {
        char *end;
        guint64 address = g_ascii_strtoull(line, &end, 16);
        if (address == 0 || strnlen(end, 4) < 4)
            continue;
        char *owner = end + 3;
        const char *name = strsep(&owner, "\t");
        hl_push(kallsyms->symbols, Symbol, {address, 0}, name,
                owner ? g_strstrip(g_strdelimit(owner, "[]", ' ')) : NULL, strchr("tTwW", end[1]) != NULL);
    }
    g_array_sort(kallsyms->symbols, hl_compare_keys);
    for (guint i = 0; i < kallsyms->symbols->len; i++) {
        Symbol *symbol = hl_at(kallsyms->symbols, Symbol, i);
        guint64 room = i + 1 < kallsyms->symbols->len ? symbol[1].range.start - symbol->range.start : 0;
        symbol->range.end = symbol->range.start + MIN(room, LARGEST_FUNCTION);
    }
}

static HlBody *body_at(HlModule *module, guint64 address)
{
    Symbol *symbol = hl_array_find_range(((Kallsyms *)module)->symbols, address);
    if (symbol && symbol->is_code && !symbol->body) {
        HlFunction *function = hl_module_new_function(module);
        function->origin = HL_ORIGIN_LIBRARY;
        hl_name_from_symbol(function, symbol->name, module->strings);
        symbol->body = hl_module_new_body(module);
        g_array_append_val(symbol->body->ranges, symbol->range);
        hl_push(symbol->body->scopes, HlScope, .function = function, .parent = HL_NO_ID);
    }
    return symbol ? symbol->body : NULL;
}

static void list_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    GArray *symbols = ((Kallsyms *)module)->symbols;
    for (guint i = 0; i < symbols->len; i++) {
        const Symbol *symbol = hl_at(symbols, Symbol, i);
        if (symbol->is_code && symbol->range.end > symbol->range.start &&
            (!word || hl_name_has(symbol->name, (HlWord){word->text})))
            g_ptr_array_add(bodies, body_at(module, symbol->range.start));
    }
}

static void open_core(Kallsyms *kallsyms)
{
    const char *chosen = hl_settings_get(kallsyms->base.context->settings, "kernel.kcore");
    const char *path = *chosen ? chosen : "/proc/kcore";
    kallsyms->segments = hl_array_new(GElf_Phdr);
    kallsyms->core = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GError) cause = NULL;
    if (kallsyms->core < 0)
        hl_fail_errno(&cause, "cannot open %s", path);
    elf_version(EV_CURRENT);
    Elf *elf = cause ? NULL : elf_begin(kallsyms->core, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(kallsyms->segments, segment);
    elf_end(elf);
    if (!cause)
        hl_fail(&cause, HL_ERROR_FAILED,
                kallsyms->segments->len ? "%s does not hold it" : "%s is not an ELF core file", path);
    kallsyms->advice = g_strconcat(
        cause->message,
        "\nthe kernel's code comes from /proc/kcore, which needs root and CONFIG_PROC_KCORE; from --kcore "
        "FILE;\n"
        "or, when recording, from vmlinux (Debian: linux-image-$(uname -r)-dbg, or --vmlinux FILE)",
        NULL);
}

/* Empty if the core does not have all of it. */
static GBytes *read_core(Kallsyms *kallsyms, HlRange range)
{
    if (!kallsyms->segments)
        open_core(kallsyms);
    gsize size = range.end - range.start;
    g_autofree void *bytes = g_malloc(size);
    for (guint i = 0; i < kallsyms->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(kallsyms->segments, GElf_Phdr, i);
        guint64 skipped = range.start - segment->p_vaddr;
        if (skipped < segment->p_filesz && size <= segment->p_filesz - skipped &&
            pread(kallsyms->core, bytes, size, (off_t)(segment->p_offset + skipped)) == (gssize)size)
            return g_bytes_new_take(g_steal_pointer(&bytes), size);
    }
    return g_bytes_new(NULL, 0);
}

static HlCursor read_bytes(HlModule *module, HlRange range)
{
    Kallsyms *kallsyms = (Kallsyms *)module;
    /* Whole functions are read and kept, as an instruction's bytes must stay where they are. */
    const Symbol *symbol = hl_array_find_range(kallsyms->symbols, range.start);
    HlRange whole = symbol && range.end <= symbol->range.end ? symbol->range : range;
    GBytes *piece = g_hash_table_lookup(kallsyms->pieces, GSIZE_TO_POINTER(whole.start));
    if (!piece && whole.end - whole.start <= LARGEST_FUNCTION)
        g_hash_table_insert(kallsyms->pieces, GSIZE_TO_POINTER(whole.start),
                            piece = read_core(kallsyms, whole));
    HlCursor bytes =
        piece ? hl_cursor(g_bytes_get_data(piece, NULL), g_bytes_get_size(piece)) : (HlCursor){0};
    hl_cursor_seek(&bytes, range.start - whole.start);
    return hl_cursor_slice(&bytes, range.end - range.start);
}

static gboolean describe(HlModule *module, guint64 address, HlPlace *place)
{
    const Symbol *symbol = hl_array_find_range(((Kallsyms *)module)->symbols, address);
    if (symbol)
        *place = (HlPlace){symbol->is_code ? HL_PLACE_CODE : HL_PLACE_VARIABLE, symbol->name,
                           address - symbol->range.start};
    return symbol != NULL;
}

static const char *debug_advice(HlModule *module)
{
    if (((Kallsyms *)module)->symbols->len > 0)
        return NULL;
    return "the kernel's functions have no names, as /proc/kallsyms hides their addresses\nrecord as root, "
           "with kernel.kptr_restrict at 1 or below";
}

static const char *code_advice(HlModule *module)
{
    return ((Kallsyms *)module)->advice;
}

static void clear(HlModule *module)
{
    Kallsyms *kallsyms = (Kallsyms *)module;
    if (kallsyms->core >= 0)
        close(kallsyms->core);
    g_clear_pointer(&kallsyms->segments, g_array_unref);
    g_hash_table_unref(kallsyms->pieces);
    g_array_unref(kallsyms->symbols);
    g_free(kallsyms->advice);
    g_free(kallsyms->text);
}

HlModule *hl_kallsyms_module_new(const HlContext *context)
{
    static const HlModuleOps ops = {body_at,
                                    list_bodies,
                                    read_bytes,
                                    describe,
                                    clear,
                                    hl_module_plain_spans,
                                    .debug_advice = debug_advice,
                                    .code_advice = code_advice};
    Kallsyms *kallsyms = hl_module_alloc(sizeof *kallsyms, &ops, HL_KERNEL_PATH, context);
    HlModule *module = &kallsyms->base;
    module->arch = hl_arch_host();
    module->has_fixed_addresses = TRUE;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &module->build_id, NULL, NULL))
        g_strchomp(module->build_id);
    kallsyms->symbols = hl_array_new(Symbol);
    kallsyms->core = -1;
    kallsyms->pieces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    read_symbols(kallsyms);
    return module;
}

guint64 hl_kallsyms_find(HlModule *module, const char *name)
{
    GArray *symbols = ((Kallsyms *)module)->symbols;
    for (guint i = 0; i < symbols->len; i++)
        if (strcmp(hl_at(symbols, Symbol, i)->name, name) == 0)
            return hl_at(symbols, Symbol, i)->range.start;
    return 0;
}

const char *hl_kallsyms_owner(HlModule *module, guint64 address)
{
    const Symbol *symbol = hl_array_find_range(((Kallsyms *)module)->symbols, address);
    return symbol ? symbol->owner : NULL;
}
