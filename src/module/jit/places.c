/* Names what JIT code refers to, by looking into the process while it lives. */
#include "base/files.h"
#include "module/jit/private.h"

#define MAX_HOPS 4
#define STUB_SIZE 14

/* .NET points the slot of a method that is not compiled yet back into the method's stub, behind its jump. */
#define JUMP_SIZE 6

/* .NET puts a method's constants right behind it, or right before. */
#define CONSTANTS_REACH 512

static const HlJitLoad *load_in(HlJitCode *code, HlRange range)
{
    g_mutex_lock(&code->lock);
    const HlJitLoad *load = hl_jit_tree_find(code->current, range);
    g_mutex_unlock(&code->lock);
    return load;
}

static guint64 read_pointer(const HlJitCode *code, const HlArch *arch, guint64 address)
{
    guint64 pointer = 0;
    return hl_jit_read_memory(code, address, &pointer, arch->word_size) ? pointer : 0;
}

/* Where the x86 stub at `address` leads, or 0. */
static guint64 follow_stub(const HlJitCode *code, const HlArch *arch, guint64 address)
{
    guint8 bytes[STUB_SIZE];
    if (!hl_arch_is_x86(arch) || !hl_jit_read_memory(code, address, bytes, sizeof bytes))
        return 0;
    HlCursor operand = hl_cursor_at(hl_cursor(bytes, sizeof bytes), bytes[0] == 0xe9 ? 1 : 2);
    if (bytes[0] == 0xe9)
        return address + 5 + (guint64)hl_cursor_int(&operand, 4);
    if (arch != &hl_arch_x86_64)
        return 0;
    if (bytes[0] == 0xff && bytes[1] == 0x25)
        return read_pointer(code, arch, address + JUMP_SIZE + (guint64)hl_cursor_int(&operand, 4));
    gboolean jumps_through_rax =
        bytes[0] == 0x48 && bytes[1] == 0xb8 && bytes[10] == 0xff && bytes[11] == 0xe0;
    return jumps_through_rax ? hl_cursor_u64(&operand) : 0;
}

/* "libcoreclr.so+0x1234" for code of the runtime itself, which has no symbols; else NULL. */
static const char *name_in_file(const HlJitCode *code, HlModule *module, guint64 address)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", code->pid);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        char *rest;
        HlRange range = {g_ascii_strtoull(*line, &rest, 16)};
        range.end = g_ascii_strtoull(rest + 1, &rest, 16);
        const char *file = strchr(rest, '/');
        if (!hl_range_has(range, address) || !g_str_has_prefix(rest, " r-xp ") || !file)
            continue;
        guint64 offset = address - range.start + g_ascii_strtoull(rest + strlen(" r-xp "), NULL, 16);
        g_autofree char *name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", hl_path_base(file), offset);
        return hl_intern(module->strings, name);
    }
    return NULL;
}

static const char *name_of_callee(HlJitCode *code, HlModule *module, guint64 address)
{
    for (guint hop = 0; address && hop < MAX_HOPS; hop++) {
        const char *entry = g_hash_table_lookup(code->entries, GSIZE_TO_POINTER(address));
        entry = entry ? entry : g_hash_table_lookup(code->entries, GSIZE_TO_POINTER(address - JUMP_SIZE));
        if (entry)
            return entry;
        const HlJitLoad *load = load_in(code, (HlRange){address, address + 1});
        /* The caller may be older than the code that is there now. */
        if (load && !load->replaces && load->range.start == address && !hl_jit_is_stub(load->name)) {
            HlFunction function = {0};
            hl_jit_name(&function, &(HlJitLoad){.name = load->name}, NULL, module->strings);
            return function.name;
        }
        guint64 next = follow_stub(code, module->arch, address);
        if (!next)
            return load ? NULL : name_in_file(code, module, address);
        address = next;
    }
    return NULL;
}

static gboolean lies_beside_method(HlJitCode *code, guint64 address)
{
    const HlJitLoad *near = load_in(code, (HlRange){address - CONSTANTS_REACH, address + CONSTANTS_REACH});
    return near && hl_jit_dialect(near->name) == HL_JIT_CLR &&
           !load_in(code, (HlRange){address, address + 1});
}

gboolean hl_jit_describe(HlJitCode *code, HlModule *module, guint64 address, HlPlace *place)
{
    const char *name = name_of_callee(code, module, address);
    if (!name)
        name = name_of_callee(code, module, read_pointer(code, module->arch, address));
    *place = (HlPlace){HL_PLACE_CODE, name};
    char bytes[HL_PLACE_BYTES];
    if (name || !lies_beside_method(code, address) || !hl_jit_read_memory(code, address, bytes, sizeof bytes))
        return name != NULL;
    *place = (HlPlace){
        HL_PLACE_CONSTANT,
        .bytes = hl_cursor(g_string_chunk_insert_len(module->strings, bytes, sizeof bytes), sizeof bytes)};
    return TRUE;
}
