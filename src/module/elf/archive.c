/* Opens each object file in an archive as a module of its own. */
#include "module/elf/archive.h"

#include "module/elf/private.h"
#include "module/name_parts.h"

#include <ar.h>

typedef struct {
    HlModule base;
    GPtrArray *members;
} Archive;

gboolean hl_is_archive(GBytes *bytes)
{
    return g_bytes_get_size(bytes) >= SARMAG && memcmp(g_bytes_get_data(bytes, NULL), ARMAG, SARMAG) == 0;
}

static void list_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    GPtrArray *members = ((Archive *)module)->members;
    for (guint i = 0; i < members->len; i++)
        hl_elf_bodies(members->pdata[i], word, bodies);
}

/* Only if no member has debug info. */
static const char *debug_advice(HlModule *module)
{
    GPtrArray *members = ((Archive *)module)->members;
    for (guint i = 0; i < members->len; i++)
        if (!hl_module_debug_advice(members->pdata[i]))
            return NULL;
    return hl_module_debug_advice(members->pdata[0]);
}

static void clear(HlModule *module)
{
    g_ptr_array_unref(((Archive *)module)->members);
}

static gboolean add_member(Archive *archive, Elf *member, gint64 modified, GError **error)
{
    size_t size = 0;
    const Elf_Arhdr *header = elf_getarhdr(member);
    const char *contents = elf_kind(member) == ELF_K_ELF ? elf_rawfile(member, &size) : NULL;
    if (!contents || !header)
        return TRUE;
    /* A copy, as members are aligned to two bytes only. */
    g_autoptr(GBytes) bytes = g_bytes_new(contents, size);
    g_autofree char *name = g_strdup_printf("%s(%s)", archive->base.path, header->ar_name);
    g_autoptr(HlElfFile) file = hl_elf_file_new(bytes, name, error);
    if (!file)
        return FALSE;
    file->modified = modified;
    if (file->code.end > 0)
        g_ptr_array_add(archive->members,
                        hl_elf_module_new(g_steal_pointer(&file), name, archive->base.context));
    return TRUE;
}

HlModule *hl_archive_module_new(GBytes *bytes, gint64 modified, const char *path, const HlContext *context,
                                GError **error)
{
    static const HlModuleOps ops = {hl_module_no_body,  list_bodies, hl_module_no_bytes,
                                    hl_module_no_place, clear,       .debug_advice = debug_advice};
    g_autoptr(HlModule) module = hl_module_alloc(sizeof(Archive), &ops, path, context);
    Archive *archive = (Archive *)module;
    archive->members = g_ptr_array_new_with_free_func((GDestroyNotify)hl_module_unref);
    elf_version(EV_CURRENT);
    Elf *whole = elf_memory((char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    gboolean is_read = TRUE;
    Elf_Cmd next = ELF_C_READ_MMAP;
    for (Elf *member; is_read && (member = elf_begin(-1, next, whole)); elf_end(member)) {
        is_read = add_member(archive, member, modified, error);
        next = elf_next(member);
    }
    elf_end(whole);
    if (is_read && archive->members->len == 0)
        is_read = hl_fail(
            error, HL_ERROR_FAILED,
            "%s holds no machine code\nif it was built for link-time optimisation, name the linked program; "
            "generic and inline functions too get code only where they are used",
            path);
    return is_read ? g_steal_pointer(&module) : NULL;
}
