/* Says what stands at an address that an instruction names. */
#include "module/elf/private.h"
#include "module/names.h"

static const char *name_of(HlElfModule *elf, const char *symbol, const char *suffix)
{
    g_autofree char *name = hl_symbol_name(symbol);
    g_autofree char *full = g_strconcat(name, suffix, NULL);
    return hl_intern(elf->base.strings, full);
}

static HlCursor constant_at(const HlElfModule *elf, guint64 address, guint64 limit)
{
    const HlElfSection *section = hl_elf_section_at(elf->file, address);
    if (!section || !g_str_has_prefix(section->name, ".rodata"))
        return (HlCursor){.failed = true};
    HlCursor rest = hl_elf_read(elf->file, address);
    return hl_cursor_slice(&rest, MIN(MIN(limit, HL_PLACE_BYTES), rest.size));
}

/* Only Rust needs it, as other languages end a string with a zero byte. */
static guint64 size_of_constant(HlElfModule *elf, const HlElfSection *section, const HlSymbol *symbol,
                                guint64 address)
{
    if (elf->language != HL_LANGUAGE_RUST || !section || !g_str_has_prefix(section->name, ".rodata"))
        return G_MAXUINT64;
    return symbol ? symbol->range.end - address : hl_elf_constant_size(elf, address);
}

/* A word that the dynamic linker fills in. Rust's calls go through such words, and its string slices and
 * panic locations start with one, followed by a length. */
static gboolean describe_slot(HlElfModule *elf, const HlElfSection *section, guint64 address, HlPlace *place)
{
    const HlSlot *slot = hl_symbols_slot(elf->symbols, address);
    HlCursor words = hl_elf_read(elf->file, address);
    HlSlot linked = {.target = hl_cursor_uint(&words, elf->file->word_size)};
    slot = slot ? slot : &linked;
    if (g_str_has_prefix(section->name, ".got")) {
        const char *name = hl_symbols_slot_name(elf->symbols, slot);
        *place = (HlPlace){HL_PLACE_SLOT, name ? name_of(elf, name, "") : NULL, .target = slot->target};
        return name != NULL;
    }
    if (!g_str_has_prefix(section->name, ".data.rel.ro") || slot->name || elf->file->outside.start)
        return FALSE;
    guint64 length = elf->language == HL_LANGUAGE_RUST ? hl_cursor_uint(&words, elf->file->word_size) : 0;
    *place = (HlPlace){HL_PLACE_TEXT_REF, .bytes = constant_at(elf, slot->target, length)};
    return place->bytes.size > 0;
}

static void name_by_section(const HlElfFile *file, guint64 address, HlPlace *place)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        guint64 offset = address - section->header.sh_addr;
        if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            offset < section->header.sh_size)
            *place = (HlPlace){place->kind, section->name, offset};
    }
}

gboolean hl_elf_describe(HlModule *module, guint64 address, HlPlace *place)
{
    HlElfModule *elf = hl_elf_load(module);
    const HlElfSection *section = hl_elf_section_at(elf->file, address);
    const HlSymbol *symbol = hl_symbols_at(elf->symbols, address);
    const HlSlot *slot =
        hl_range_has(elf->file->outside, address) ? hl_symbols_slot(elf->symbols, address) : NULL;
    if (slot) {
        *place = (HlPlace){HL_PLACE_SLOT, name_of(elf, slot->name, "")};
        return TRUE;
    }
    guint64 size = size_of_constant(elf, section, symbol, address);
    /* Names that the compiler made up say less than the contents do. */
    if (symbol && (g_str_has_prefix(symbol->name, "anon.") || g_str_has_prefix(symbol->name, ".L")))
        symbol = NULL;
    if (section && !symbol && describe_slot(elf, section, address, place))
        return TRUE;

    *place = (HlPlace){.kind = HL_PLACE_CONSTANT, .bytes = constant_at(elf, address, size)};
    if (symbol) {
        place->name = name_of(elf, symbol->name, symbol->is_plt ? "@plt" : "");
        place->offset = address - symbol->range.start;
        place->offset = place->offset == symbol->local_entry ? 0 : place->offset;
    }
    if (section && (section->header.sh_flags & SHF_EXECINSTR))
        place->kind = HL_PLACE_CODE;
    else if (place->bytes.failed)
        place->kind = HL_PLACE_VARIABLE;
    if (!symbol && place->kind == HL_PLACE_CODE) {
        const HlBody *body = hl_elf_body_at(module, address);
        guint64 entry = body ? hl_at(body->ranges, HlRange, 0)->start : 0;
        place->name = body && address >= entry ? hl_body_scope(body, 0)->function->name : NULL;
        place->offset = address - entry;
    }
    if (!place->name && section && g_str_has_prefix(section->name, ".data.rel.ro"))
        place->kind = HL_PLACE_CONSTANT;
    if (!place->name && place->kind != HL_PLACE_CONSTANT)
        name_by_section(elf->file, address, place);
    return place->name || place->kind == HL_PLACE_CONSTANT;
}
