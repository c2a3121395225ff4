/* Left to itself, libdw inflates every debug section with zlib, and cannot read zstd. So we hide the
 * sections about variables and macros from it, and point its view of the others at our own copies,
 * which in an object file are relocated too. */
#include "module/elf/dwarf/sections.h"

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "module/elf/object.h"

#include <libdeflate.h>

/* A section of so many compressed bytes gets a thread, and a place in the cache. */
#define SLOW_TO_INFLATE 100000
#define MOST_THREADS 10

static gboolean is_needed(const char *name)
{
    static const char *const needed[] = {".debug_info",  ".debug_abbrev",   ".debug_line",
                                         ".debug_str",   ".debug_line_str", ".debug_str_offsets",
                                         ".debug_addr",  ".debug_ranges",   ".debug_rnglists",
                                         ".debug_types", ".debug_aranges",  NULL};
    return g_strv_contains(needed, name);
}

/* One of the sections that libdw cannot take as it is. */
typedef struct {
    const HlElfFile *file;
    const HlElfSection *section;
    HlTask *task;
    GBytes *contents;
    GError *error;
} Job;

static void clear_job(gpointer data)
{
    g_clear_pointer(&((Job *)data)->contents, g_bytes_unref);
    g_clear_error(&((Job *)data)->error);
}

static gboolean is_slow(const HlElfSection *section)
{
    return (section->header.sh_flags & SHF_COMPRESSED) && section->header.sh_size >= SLOW_TO_INFLATE;
}

/* The key is of the contents, as `dwz` and `objcopy` change debug info and keep its build id. */
static char *cache_key(const Job *job)
{
    HlCursor raw = hl_elf_section_raw(job->file, job->section);
    return g_strdup_printf("%s %s %zu %08x", job->file->build_id, job->section->name, raw.size,
                           libdeflate_crc32(0, raw.bytes, raw.size));
}

static gpointer inflate_section(gpointer data)
{
    Job *job = data;
    g_autofree char *key = is_slow(job->section) && job->file->build_id ? cache_key(job) : NULL;
    job->contents = key ? hl_cache_load(key) : NULL;
    if (!job->contents) {
        job->contents = hl_elf_section_contents(job->file, job->section, &job->error);
        if (key && job->contents)
            hl_cache_store(key, job->contents);
    }
    hl_elf_section_release(job->file, job->section);
    return NULL;
}

static void inflate_sections(GArray *jobs)
{
    Job *all = hl_at(jobs, Job, 0);
    for (guint i = 0; i < MIN(jobs->len, MOST_THREADS); i++)
        if (is_slow(all[i].section))
            all[i].task = hl_task_start(inflate_section, &all[i]);
    for (guint i = 0; i < jobs->len; i++)
        if (!all[i].task)
            inflate_section(&all[i]);
    for (guint i = 0; i < jobs->len; i++)
        if (all[i].task)
            hl_task_finish(all[i].task);
}

static gboolean set_header(const HlElfSection *section, GElf_Word type, GError **error)
{
    GElf_Shdr header = section->header;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_type = type;
    return gelf_update_shdr(section->handle, &header) ||
           hl_fail(error, HL_ERROR_FAILED, "%s", elf_errmsg(-1));
}

static gboolean replace_contents(const Job *job, GPtrArray *keep, GError **error)
{
    const HlElfSection *section = job->section;
    if (!job->contents)
        return hl_fail(error, HL_ERROR_FAILED, "%s", job->error->message);
    GBytes *contents = hl_object_relocate(job->file, section, job->contents);
    g_ptr_array_add(keep, contents);
    Elf_Data *data = elf_getdata(section->handle, NULL);
    if (!data)
        return hl_fail(error, HL_ERROR_FAILED, "%s: %s", section->name, elf_errmsg(-1));
    data->d_buf = (void *)g_bytes_get_data(contents, &data->d_size);
    data->d_type = ELF_T_BYTE;
    return set_header(section, section->header.sh_type, error);
}

Dwarf *hl_dwarf_begin(HlElfFile *file, GPtrArray *keep, GError **error)
{
    g_autoptr(GArray) jobs = hl_array_new(Job);
    g_array_set_clear_func(jobs, clear_job);
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        /* libdw would follow this link unchecked. */
        if (strcmp(section->name, ".gnu_debugaltlink") == 0 && !set_header(section, SHT_NOBITS, error))
            return NULL;
        if (!((section->header.sh_flags & SHF_COMPRESSED) || section->relocations) ||
            !g_str_has_prefix(section->name, ".debug_"))
            continue;
        if (is_needed(section->name))
            hl_push(jobs, Job, file, section);
        else if (!set_header(section, SHT_NOBITS, error))
            return NULL;
    }
    if (jobs->len > 0)
        inflate_sections(jobs);
    for (guint i = 0; i < jobs->len; i++)
        if (!replace_contents(hl_at(jobs, Job, i), keep, error))
            return NULL;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        hl_fail(error, HL_ERROR_FAILED, "%s", dwarf_errmsg(-1));
    return dwarf;
}

static HlCursor find_section(Elf *elf, const char *wanted)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const char *kind = name ? strstr(name, "debug_") : NULL;
        if (!kind || kind - name > 2 || header.sh_type == SHT_NOBITS || (header.sh_flags & SHF_GROUP) ||
            !g_str_has_prefix(kind, wanted))
            continue;
        const char *suffix = kind + strlen(wanted);
        Elf_Data *data = !*suffix || strcmp(suffix, ".dwo") == 0 ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf) {
            HlCursor cursor = hl_cursor(data->d_buf, data->d_size);
            cursor.big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
            return cursor;
        }
    }
    return (HlCursor){0};
}

HlDwarfSections hl_dwarf_sections(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    return (HlDwarfSections){find_section(elf, "debug_info"),       find_section(elf, "debug_abbrev"),
                             find_section(elf, "debug_line"),       find_section(elf, "debug_str"),
                             find_section(elf, "debug_line_str"),   find_section(elf, "debug_aranges"),
                             find_section(elf, "debug_addr"),       find_section(elf, "debug_ranges"),
                             find_section(elf, "debug_str_offsets")};
}
