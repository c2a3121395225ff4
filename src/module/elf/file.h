/* An ELF file's sections and segments. Nothing here changes after opening, so threads may share it.
 *
 * The bytes of a section are never written to, as hl_elf_section_release would undo that. Relocation works on
 * a copy. */
#pragma once

#include "arch/arch.h"
#include "base/arrays.h"
#include "base/files.h"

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
    gboolean is_mapped; /* `bytes` are a mapping of the file, and no copy */
    Elf *elf;           /* libelf's handle: for one thread only */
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

/* A file's bytes, inflated if it is compressed as a whole, as kernel modules are. */
typedef struct {
    GBytes *bytes; /* NULL if it could not be read */
    HlLoadFacts facts;
} HlElfImage;

/* See hl_load_file. */
HlElfImage hl_elf_image_load(const char *path, guint64 most_copied, GError **error);
void hl_elf_image_clear(HlElfImage *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlElfImage, hl_elf_image_clear)

HlElfFile *hl_elf_file_open(const char *path, GError **error);

/* For a brief look, for which the file need not be copied. NULL if it is no ELF file that can be read. */
HlElfFile *hl_elf_file_peek(const char *path);

/* For a file that is reached through `path`, such as a link in /proc, but is installed as `name`. */
HlElfFile *hl_elf_file_open_as(const char *path, const char *name, GError **error);

/* NULL, with `error` left as it is, for an image without bytes. */
HlElfFile *hl_elf_file_of_image(const HlElfImage *image, const char *path, GError **error);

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

/* Call this after a single pass over a section, which may be NULL. Its pages stop being resident, and come
 * back from the page cache if they are read again. Other threads may go on reading it. */
void hl_elf_section_release(const HlElfFile *file, const HlElfSection *section);

/* From `address` to the end of what the file holds there; a failed cursor if it holds nothing. */
HlCursor hl_elf_read(const HlElfFile *file, guint64 address);

/* An entry of a section of either kind of relocations; FALSE past the last. */
gboolean hl_elf_relocation(const HlElfFile *file, const HlElfSection *table, int index, GElf_Rela *entry);

/* In hex, from a section of notes; NULL if it has none. */
char *hl_elf_build_id(HlCursor notes);
