/* Opens an ELF file, and checks that it is whole. */
#include "module/elf/file.h"

#include "base/compressed.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "module/elf/object.h"
#include "module/origin.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define MAX_INFLATED_SIZE ((guint64)8 * 1000 * 1000 * 1000)

/* `cp` rewrites a program in place, also while we record. Larger files would take too long to copy. */
#define MAX_COPIED_SIZE ((guint64)32 * 1000 * 1000)
#define COMPRESSED_WITH_ZSTD 2

void hl_elf_file_free(HlElfFile *file)
{
    elf_end(file->elf);
    g_array_unref(file->sections);
    g_array_unref(file->segments);
    g_bytes_unref(file->bytes);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

HlCursor hl_elf_cursor(const HlElfFile *file, const void *bytes, gsize size)
{
    HlCursor cursor = hl_cursor(bytes, size);
    cursor.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    return cursor;
}

static HlCursor file_range(const HlElfFile *file, guint64 offset, guint64 size)
{
    HlCursor cursor = hl_elf_cursor(file, g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
    hl_cursor_seek(&cursor, offset);
    return hl_cursor_slice(&cursor, size);
}

char *hl_elf_build_id(HlCursor notes)
{
    while (hl_cursor_left(&notes) > 0) {
        guint64 name_size = hl_cursor_u32(&notes);
        guint64 size = hl_cursor_u32(&notes);
        guint32 type = hl_cursor_u32(&notes);
        HlCursor name = hl_cursor_slice(&notes, (name_size + 3) & ~3ULL);
        HlCursor id = hl_cursor_slice(&notes, (size + 3) & ~3ULL);
        if (notes.failed || type != NT_GNU_BUILD_ID || size < 2 ||
            strcmp(hl_cursor_string(&name), "GNU") != 0)
            continue;
        return hl_hex(hl_cursor_slice(&id, size));
    }
    return NULL;
}

static void include_code(HlElfFile *file, guint64 start, guint64 size)
{
    file->code.start = file->code.end ? MIN(file->code.start, start) : start;
    file->code.end = MAX(file->code.end, start + size);
}

static gboolean read_sections(HlElfFile *file)
{
    const GElf_Ehdr *header = &file->header;
    size_t names = 0;
    if (file_range(file, header->e_shoff, (guint64)header->e_shnum * header->e_shentsize).failed ||
        elf_getshdrstrndx(file->elf, &names) != 0)
        return FALSE;
    for (Elf_Scn *handle = elf_getscn(file->elf, 0); handle;
         handle = elf_getscn(file->elf, file->sections->len)) {
        HlElfSection section = {.handle = handle};
        if (!gelf_getshdr(handle, &section.header))
            return FALSE;
        const char *name = elf_strptr(file->elf, names, section.header.sh_name);
        section.name = name ? name : "";
        g_array_append_val(file->sections, section);
        HlCursor contents = hl_elf_section_raw(file, &section);
        if (contents.failed && section.header.sh_type != SHT_NOBITS && section.header.sh_type != SHT_NULL)
            return FALSE;
        if (section.header.sh_type == SHT_NOTE && !file->build_id)
            file->build_id = hl_elf_build_id(contents);
        if (section.header.sh_flags & SHF_EXECINSTR)
            include_code(file, section.header.sh_addr, section.header.sh_size);
    }
    return TRUE;
}

static gboolean read_segments(HlElfFile *file)
{
    size_t count = 0;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(file->elf, (int)i, &segment))
            return FALSE;
        g_array_append_val(file->segments, segment);
        if (segment.p_type == PT_NOTE && !file->build_id)
            file->build_id = hl_elf_build_id(file_range(file, segment.p_offset, segment.p_filesz));
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && file->sections->len <= 1)
            include_code(file, segment.p_vaddr, segment.p_memsz);
    }
    return TRUE;
}

HlElfFile *hl_elf_file_new(GBytes *bytes, const char *path, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size < SELFMAG || memcmp(data, ELFMAG, SELFMAG) != 0) {
        gboolean is_script = size >= 2 && memcmp(data, "#!", 2) == 0;
        hl_fail(error, HL_ERROR_FAILED, "%s is %s, not an ELF file\nname a compiled Linux program or library",
                path,
                is_script ? "a script"
                : size    ? "some other kind of file"
                          : "empty");
        return NULL;
    }
    g_autoptr(HlElfFile) file = g_new0(HlElfFile, 1);
    file->path = g_strdup(path);
    file->bytes = g_bytes_ref(bytes);
    file->sections = hl_array_new(HlElfSection);
    file->segments = hl_array_new(GElf_Phdr);
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)data, size);
    if (!gelf_getehdr(file->elf, &file->header) || !read_sections(file) || !read_segments(file)) {
        hl_fail(error, HL_ERROR_FAILED,
                "%s is truncated or damaged: its ELF tables do not fit its %s\nbuild or copy it again", path,
                hl_format_bytes((double)size).text);
        return NULL;
    }
    file->word_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    file->arch =
        hl_arch_by_elf(file->header.e_machine, file->word_size, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
    if (file->header.e_type == ET_REL)
        hl_object_lay_out(file);
    return g_steal_pointer(&file);
}

HlElfImage hl_elf_image_load(const char *path, guint64 most_copied, GError **error)
{
    HlElfImage image = {0};
    g_autoptr(GBytes) stored = hl_load_file(path, HL_MAX_INPUT_SIZE, most_copied, &image.facts, error);
    if (!stored)
        return image;
    image.bytes = hl_decompress(stored, MAX_INFLATED_SIZE, NULL, error);
    if (!image.bytes)
        g_prefix_error(error, "%s: ", path);
    if (image.bytes != stored)
        image.facts.is_mapped = FALSE;
    return image;
}

void hl_elf_image_clear(HlElfImage *image)
{
    g_clear_pointer(&image->bytes, g_bytes_unref);
}

HlElfFile *hl_elf_file_of_image(const HlElfImage *image, const char *path, GError **error)
{
    HlElfFile *file = image->bytes ? hl_elf_file_new(image->bytes, path, error) : NULL;
    if (!file)
        return NULL;
    file->modified = image->facts.modified;
    file->is_mapped = image->facts.is_mapped;
    return file;
}

HlElfFile *hl_elf_file_open_as(const char *path, const char *name, GError **error)
{
    g_auto(HlElfImage) image =
        hl_elf_image_load(path, hl_is_in_system_folder(name) ? 0 : MAX_COPIED_SIZE, error);
    return hl_elf_file_of_image(&image, path, error);
}

HlElfFile *hl_elf_file_open(const char *path, GError **error)
{
    return hl_elf_file_open_as(path, path, error);
}

HlElfFile *hl_elf_file_peek(const char *path)
{
    g_auto(HlElfImage) image = hl_elf_image_load(path, 0, NULL);
    return hl_elf_file_of_image(&image, path, NULL);
}

const HlElfSection *hl_elf_section(const HlElfFile *file, const char *name)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const HlElfSection *hl_elf_section_at(const HlElfFile *file, guint64 address)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        const GElf_Shdr *header = &section->header;
        if ((header->sh_flags & SHF_ALLOC) && header->sh_type != SHT_NOBITS &&
            address - header->sh_addr < header->sh_size)
            return section;
    }
    return NULL;
}

const HlElfSection *hl_elf_linked_section(const HlElfFile *file, const HlElfSection *section)
{
    guint link = section->header.sh_link;
    return link < file->sections->len ? hl_at(file->sections, HlElfSection, link) : NULL;
}

HlCursor hl_elf_section_raw(const HlElfFile *file, const HlElfSection *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (HlCursor){.failed = true};
    return file_range(file, section->header.sh_offset, section->header.sh_size);
}

/* A page that is dropped forgets what was written to it. libelf writes only to the table of sections, which
 * may share the first or the last page, so only whole pages are dropped. */
void hl_elf_section_release(const HlElfFile *file, const HlElfSection *section)
{
    HlCursor raw = hl_elf_section_raw(file, section);
    if (!file->is_mapped || raw.failed)
        return;
    guint64 page = (guint64)getpagesize();
    guint64 start = (section->header.sh_offset + page - 1) / page * page;
    guint64 end = (section->header.sh_offset + raw.size) / page * page;
    if (start < end)
        madvise((char *)g_bytes_get_data(file->bytes, NULL) + start, end - start, MADV_DONTNEED);
}

static gboolean inflate_into(guint32 method, HlCursor input, void *output, gsize size)
{
    gsize left = hl_cursor_left(&input);
    const void *stream = hl_cursor_take(&input, left);
    if (method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(output, size, stream, left) == size;
    struct libdeflate_decompressor *inflater =
        method == ELFCOMPRESS_ZLIB ? libdeflate_alloc_decompressor() : NULL;
    gboolean whole = inflater && libdeflate_zlib_decompress(inflater, stream, left, output, size, NULL) ==
                                     LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

GBytes *hl_elf_section_contents(const HlElfFile *file, const HlElfSection *section, GError **error)
{
    HlCursor raw = hl_elf_section_raw(file, section);
    if (!(section->header.sh_flags & SHF_COMPRESSED))
        return g_bytes_new_from_bytes(file->bytes, raw.size ? section->header.sh_offset : 0, raw.size);
    guint32 method = hl_cursor_u32(&raw);
    hl_cursor_skip(&raw, file->word_size - 4U);
    guint64 size = hl_cursor_uint(&raw, file->word_size);
    hl_cursor_skip(&raw, file->word_size);
    g_autofree void *contents = !raw.failed && size <= MIN(MAX_INFLATED_SIZE, hl_expansion_limit(raw.size))
                                    ? g_try_malloc(size + 1)
                                    : NULL;
    if (!contents || !inflate_into(method, raw, contents, size)) {
        hl_fail(error, HL_ERROR_FAILED, "its compressed section %s is damaged or too large", section->name);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&contents), size);
}

HlCursor hl_elf_read(const HlElfFile *file, guint64 address)
{
    const HlElfSection *section = hl_elf_section_at(file, address);
    if (section) {
        guint64 skipped = address - section->header.sh_addr;
        return file_range(file, section->header.sh_offset + skipped, section->header.sh_size - skipped);
    }
    for (guint i = 0; i < file->segments->len && file->sections->len <= 1; i++) {
        const GElf_Phdr *segment = hl_at(file->segments, GElf_Phdr, i);
        guint64 skipped = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && skipped < segment->p_filesz)
            return file_range(file, segment->p_offset + skipped, segment->p_filesz - skipped);
    }
    return (HlCursor){.failed = true};
}

gboolean hl_elf_relocation(const HlElfFile *file, const HlElfSection *table, int index, GElf_Rela *entry)
{
    gboolean has_addend = table->header.sh_type == SHT_RELA;
    guint64 entry_size = (has_addend ? 3ULL : 2ULL) * file->word_size;
    HlCursor words = hl_cursor_at(hl_elf_section_raw(file, table), (guint64)index * entry_size);
    entry->r_offset = hl_cursor_uint(&words, file->word_size);
    guint64 info = hl_cursor_uint(&words, file->word_size);
    entry->r_info = file->word_size == 8 ? info : GELF_R_INFO(ELF32_R_SYM(info), ELF32_R_TYPE(info));
    entry->r_addend = has_addend ? hl_cursor_int(&words, file->word_size) : 0;
    return !words.failed;
}
