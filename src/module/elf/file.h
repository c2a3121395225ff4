/* An ELF file's sections and segments. Nothing here changes after opening, so threads may share it. */
#pragma once

#include "arch/arch.h"
#include "base/arrays.h"

#include <gelf.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
    guint relocations; /* in an object file, the index of the section that has them, or 0 */
} HlElfSection;

typedef struct {
    char *path;
    GBytes *bytes;
    gint64 modified;
    Elf *elf; /* libelf's handle: for one thread only */
    GElf_Ehdr header;
    guint8 word_size;
    GArray *sections;   /* HlElfSection, by index */
    GArray *segments;   /* GElf_Phdr */
    HlRange code;       /* from the lowest executable address to the highest */
    HlRange outside;    /* the made-up addresses of what an object file only refers to */
    const HlArch *arch; /* may be NULL */
    char *build_id;
    const char *root; /* as in HlModule: its debug files are looked for there first */
} HlElfFile;

/* The file's bytes, inflated if it is compressed as a whole, as kernel modules are. See hl_load_file. */
GBytes *hl_elf_file_load(const char *path, guint64 most_copied, gint64 *modified, GError **error);

HlElfFile *hl_elf_file_open(const char *path, GError **error);

/* `bytes` must be writable: libelf works in place. `path` is for messages. */
HlElfFile *hl_elf_file_new(GBytes *bytes, const char *path, GError **error);

void hl_elf_file_free(HlElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlElfFile, hl_elf_file_free)

/* Only sections with contents in this file; NULL otherwise. */
const HlElfSection *hl_elf_section(const HlElfFile *file, const char *name);
const HlElfSection *hl_elf_section_at(const HlElfFile *file, guint64 address);

/* The one that `sh_link` names, or NULL. */
const HlElfSection *hl_elf_linked_section(const HlElfFile *file, const HlElfSection *section);

/* A cursor in the file's byte order. */
HlCursor hl_elf_cursor(const HlElfFile *file, const void *bytes, gsize size);

/* As stored, perhaps compressed; a failed cursor if `section` is NULL. */
HlCursor hl_elf_section_raw(const HlElfFile *file, const HlElfSection *section);

/* Inflated, if it is compressed. */
GBytes *hl_elf_section_contents(const HlElfFile *file, const HlElfSection *section, GError **error);

/* From `address` to the end of what the file holds there; a failed cursor if it holds nothing. */
HlCursor hl_elf_read(const HlElfFile *file, guint64 address);

/* An entry of a section of either kind of relocations; FALSE past the last. */
gboolean hl_elf_relocation(const HlElfFile *file, const HlElfSection *table, int index, GElf_Rela *entry);

/* In hex, from a section of notes; NULL if it has none. */
char *hl_elf_build_id(HlCursor notes);
