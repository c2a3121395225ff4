/* Allocators name their functions after C's, with a prefix of their own, and with suffixes for variants that
 * take further arguments. */
#include "record/heap/entry_points.h"

#include "module/elf/elf.h"

typedef struct {
    const char *name;
    HlAllocatorSignature signature;
} Row;

#define ALLOCATES(...)                     \
    {                                      \
        {                                  \
            HL_CALL_ALLOCATES, __VA_ARGS__ \
        }                                  \
    }
#define RESIZES(...)                                 \
    {                                                \
        {                                            \
            HL_CALL_RESIZES, .block = 1, __VA_ARGS__ \
        }                                            \
    }
#define FREES                         \
    {                                 \
        {                             \
            HL_CALL_FREES, .block = 1 \
        }                             \
    }
#define SETS_UP             \
    {                       \
        {                   \
            HL_CALL_SETS_UP \
        }                   \
    }

/* These also count without a prefix, in a module that defines malloc. */
static const Row standard_functions[] = {
    {"malloc", ALLOCATES(.size = 1)},
    {"calloc", ALLOCATES(.count = 1, .size = 2)},
    {"valloc", ALLOCATES(.size = 1)},
    {"pvalloc", ALLOCATES(.size = 1)},
    {"memalign", ALLOCATES(.size = 2)},
    {"aligned_alloc", ALLOCATES(.size = 2)},
    {"posix_memalign", ALLOCATES(.result = 1, .size = 3)},
    {"strdup", ALLOCATES(.size = 0)},
    {"strndup", ALLOCATES(.size = 0)},
    {"mallocx", ALLOCATES(.size = 1)},
    {"realloc", RESIZES(.size = 2)},
    {"reallocarray", RESIZES(.count = 2, .size = 3)},
    {"rallocx", RESIZES(.size = 2)},
    {"free", FREES},
    {"cfree", FREES},
    {"free_sized", FREES},
    {"free_aligned_sized", FREES},
    {"dallocx", FREES},
    {"sdallocx", FREES},
    {NULL},
};

static const Row prefixed_functions[] = {
    {"zalloc", ALLOCATES(.size = 1)},
    {"mallocn", ALLOCATES(.count = 1, .size = 2)},
    {"malloc_skip_new_handler", ALLOCATES(.size = 1)},
    {"new", ALLOCATES(.size = 1)},
    {"newarray", ALLOCATES(.size = 1)},
    {"new_n", ALLOCATES(.count = 1, .size = 2)},
    {"alloc_new", ALLOCATES(.size = 1)},
    {"reallocf", RESIZES(.size = 2)},
    {"rezalloc", RESIZES(.size = 2)},
    {"reallocn", RESIZES(.count = 2, .size = 3)},
    {"recalloc", RESIZES(.count = 2, .size = 3)},
    {"free_size", FREES},
    {"delete", FREES},
    {"delete_sized", FREES},
    {"deletearray", FREES},
    {"deletearray_sized", FREES},
    {NULL},
};

static const Row set_up_functions[] = {
    {"jemalloc_constructor", SETS_UP},
    {"_mi_process_init", SETS_UP},
    {"mi_process_attach", SETS_UP},
    {"mi_process_load", SETS_UP},
    {"mi_process_init", SETS_UP},
    {"_mi_auto_process_init", SETS_UP},
    {NULL},
};

/* The compiler puts its own prefix before these. */
static const Row rust_functions[] = {
    {"__rust_alloc", ALLOCATES(.size = 1)},
    {"__rust_alloc_zeroed", ALLOCATES(.size = 1)},
    {"__rust_realloc", RESIZES(.size = 4)},
    {"__rust_dealloc", FREES},
    {NULL},
};

/* The methods of GlobalAlloc, as their names are mangled. Here arguments are positions in the source, after
 * `self`.
 */
static const Row rust_methods[] = {
    {"5alloc", ALLOCATES(.size = 1)},
    {"12alloc_zeroed", ALLOCATES(.size = 1)},
    {"7realloc", RESIZES(.size = 3)},
    {"7dealloc", FREES},
    {NULL},
};

static gboolean find_row(const Row *rows, const char *name, HlAllocatorSignature *signature)
{
    for (; rows->name; rows++) {
        if (rows->name[0] == name[0] && strcmp(rows->name, name) == 0) {
            *signature = rows->signature;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean find_variant(const char *name, HlAllocatorSignature *signature)
{
    static const char *const suffixes[] = {"_at", "_nothrow", "_aligned", "_small"};
    g_autofree char *base = g_strdup(name);
    for (guint i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(base, suffixes[i]))
            base[strlen(base) - strlen(suffixes[i])] = '\0';
    return find_row(standard_functions, base, signature) || find_row(prefixed_functions, base, signature);
}

/* mimalloc, jemalloc and tcmalloc. The functions of mimalloc's heaps take the heap first. */
static gboolean is_of_known_allocator(const char *name, HlAllocatorSignature *signature)
{
    static const char *const heaps[] = {"mi_heap_", "mi_theap_"};
    static const char *const prefixes[] = {"mi_", "je_", "_rjem_", "tc_"};
    for (guint i = 0; i < G_N_ELEMENTS(heaps); i++) {
        if (!g_str_has_prefix(name, heaps[i]))
            continue;
        const char *rest = name + strlen(heaps[i]);
        /* These two make and delete a heap. */
        if (strcmp(rest, "new") == 0 || strcmp(rest, "delete") == 0 || !find_variant(rest, signature))
            return FALSE;
        signature->block += signature->block != 0;
        signature->size += signature->size != 0;
        signature->count += signature->count != 0;
        return TRUE;
    }
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return find_variant(name + strlen(prefixes[i]), signature);
    return find_row(set_up_functions, name, signature);
}

/* The global ones, without those for placement. */
static gboolean is_operator(const char *name, HlAllocatorSignature *signature)
{
    static const char *const endings[] = {"", "RKSt9nothrow_t", "St11align_val_t",
                                          "St11align_val_tRKSt9nothrow_t", NULL};
    if (g_str_has_prefix(name, "_Znwm") || g_str_has_prefix(name, "_Znam")) {
        *signature = (HlAllocatorSignature)ALLOCATES(.size = 1);
        return g_strv_contains(endings, name + strlen("_Znwm"));
    }
    if (!g_str_has_prefix(name, "_ZdlPv") && !g_str_has_prefix(name, "_ZdaPv"))
        return FALSE;
    const char *ending = name + strlen("_ZdlPv");
    *signature = (HlAllocatorSignature)FREES;
    return g_strv_contains(endings, ending + (*ending == 'm'));
}

/* The standard library's own allocator calls malloc. */
static gboolean is_rust_method(const char *name, HlAllocatorSignature *signature)
{
    const char *trait = strstr(name, "GlobalAlloc");
    if (!trait || strstr(name, "System"))
        return FALSE;
    const char *method = trait + strlen("GlobalAlloc");
    method += g_str_has_prefix(method, "$GT$") ? strlen("$GT$") : 0;
    for (const Row *row = rust_methods; row->name; row++) {
        const char *rest = g_str_has_prefix(method, row->name) ? method + strlen(row->name) : NULL;
        *signature = row->signature;
        /* What follows is the hash, or the crate; a longer name would be a closure's. */
        if (rest && (g_str_has_prefix(rest, "17h") || (name[1] == 'R' && name[3] == 'v')))
            return TRUE;
    }
    return FALSE;
}

/* The number of the argument that has a parameter, by x86-64's convention; 0 if that is not known. */
static guint find_argument(HlModule *module, guint64 address, guint position, const char *member)
{
    static const int registers[] = {5, 4, 1, 2, 8, 9};
    int found = hl_elf_module_parameter_register(module, address, position, member);
    for (guint i = 0; i < G_N_ELEMENTS(registers); i++)
        if (registers[i] == found)
            return i + 1;
    return 0;
}

/* Rust has no fixed convention, and link-time optimization drops unused parameters. So the debug info is
 * asked. Without it, only the compiler's own functions can be read. */
static gboolean place_rust_arguments(HlModule *module, HlEntryPoint *entry, gboolean is_method)
{
    HlAllocatorSignature *signature = &entry->signature;
    guint first = is_method ? 0 : 1;
    const char *member = is_method && signature->role == HL_CALL_ALLOCATES ? "size" : NULL;
    guint block =
        signature->block ? find_argument(module, entry->address, signature->block - first, NULL) : 0;
    guint size = signature->size ? find_argument(module, entry->address, signature->size - first, member) : 0;
    if (!block != !signature->block || !size != !signature->size)
        return !is_method;
    signature->block = block;
    signature->size = size;
    return TRUE;
}

typedef enum { KNOWN, STANDARD, OPERATOR, RUST, RUST_METHOD, FAMILIES } Family;

typedef struct {
    GArray *members[FAMILIES]; /* HlEntryPoint */
    gboolean has_malloc[FAMILIES];
    gboolean has_rust_default;
    gboolean has_sanitizer;
} Symbols;

static Family find_family(const char *name, HlAllocatorSignature *signature)
{
    const char *rust = strstr(name, "__rust_");
    if (is_of_known_allocator(name, signature))
        return KNOWN;
    if (find_row(standard_functions, name, signature))
        return STANDARD;
    if (is_operator(name, signature))
        return OPERATOR;
    if (is_rust_method(name, signature))
        return RUST_METHOD;
    return rust && find_row(rust_functions, rust, signature) ? RUST : FAMILIES;
}

static void take_symbol(Symbols *symbols, const char *name, guint64 address)
{
    HlEntryPoint entry = {address, name};
    Family family = find_family(name, &entry.signature);
    symbols->has_rust_default |= g_str_has_suffix(name, "__rdl_alloc");
    symbols->has_sanitizer |= strcmp(name, "__sanitizer_get_allocated_size") == 0;
    if (family == FAMILIES)
        return;
    entry.signature.may_wrap = family != KNOWN;
    g_array_append_val(symbols->members[family], entry);
    symbols->has_malloc[family] |= family == KNOWN      ? strstr(name, "malloc") != NULL
                                   : family == STANDARD ? strcmp(name, "malloc") == 0
                                                        : entry.signature.role == HL_CALL_ALLOCATES;
}

static void read_table(Symbols *symbols, const HlElfFile *file, const char *table)
{
    const HlElfSection *section = hl_elf_section(file, table);
    Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        const char *name = elf_strptr(file->elf, section->header.sh_link, symbol.st_name);
        if (name)
            take_symbol(symbols, name, symbol.st_value);
    }
}

/* Of several names for one address, that of the first family counts. */
static void keep_first_names(GArray *entries)
{
    hl_array_sort(entries, NULL);
    for (guint i = entries->len; i-- > 1;)
        if (hl_at(entries, HlEntryPoint, i)->address == hl_at(entries, HlEntryPoint, i - 1)->address)
            g_array_remove_index(entries, i);
}

static void place_family(HlModule *module, GArray *members, gboolean are_methods)
{
    for (guint i = members->len; i-- > 0;)
        if (!place_rust_arguments(module, hl_at(members, HlEntryPoint, i), are_methods))
            g_array_remove_index(members, i);
}

HlEntryPoints hl_find_entry_points(HlModule *module)
{
    const HlElfFile *file = hl_elf_module_file(module);
    Symbols symbols = {0};
    for (Family family = 0; family < FAMILIES; family++)
        symbols.members[family] = hl_array_new(HlEntryPoint);
    read_table(&symbols, file, hl_elf_section(file, ".symtab") ? ".symtab" : ".dynsym");
    symbols.has_malloc[RUST] &= !symbols.has_rust_default;
    GArray *entries = hl_array_new(HlEntryPoint);
    for (Family family = 0; family < FAMILIES; family++) {
        if (symbols.has_malloc[family] && family >= RUST)
            place_family(module, symbols.members[family], family == RUST_METHOD);
        if (symbols.has_malloc[family])
            g_array_append_vals(entries, symbols.members[family]->data, symbols.members[family]->len);
        g_array_unref(symbols.members[family]);
    }
    keep_first_names(entries);
    return (HlEntryPoints){entries, symbols.has_malloc[KNOWN], symbols.has_malloc[STANDARD],
                           symbols.has_sanitizer};
}

const char *hl_find_allocator_by_messages(const HlElfFile *file)
{
    static const struct {
        const char *name;
        const char *message;
    } allocators[] = {
        {"mimalloc", "mimalloc: error: "}, {"jemalloc", "<jemalloc>: "}, {"tcmalloc", "TCMALLOC_"}};
    HlCursor constants = hl_elf_section_raw(file, hl_elf_section(file, ".rodata"));
    gsize size = hl_cursor_left(&constants);
    const guint8 *bytes = hl_cursor_take(&constants, size);
    for (guint i = 0; bytes && i < G_N_ELEMENTS(allocators); i++)
        if (memmem(bytes, size, allocators[i].message, strlen(allocators[i].message)))
            return allocators[i].name;
    return NULL;
}
