/* A file for each function, with a serialised GVariant: the build, its outlines, and the earlier ones. */
#include "listing/history.h"

#include "base/cache.h"
#include "base/files.h"

#define ROW "(^ay^ayuub)"
#define OUTLINES "a(aya(ayayuub))"
#define ENTRY "(ay" OUTLINES OUTLINES ")"
#define MAX_ENTRY_SIZE ((guint64)256 * 1000 * 1000)

/* A ROW. GLib would parse that format anew for each one. */
static GVariant *pack_row(const HlOutlineRow *row)
{
    GVariant *fields[] = {g_variant_new_bytestring(row->text), g_variant_new_bytestring(row->key),
                          g_variant_new_uint32(row->label), g_variant_new_uint32(row->line),
                          g_variant_new_boolean(row->is_label)};
    return g_variant_new_tuple(fields, G_N_ELEMENTS(fields));
}

static GVariant *pack(GPtrArray *outlines)
{
    GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(OUTLINES));
    for (guint i = 0; i < outlines->len; i++) {
        const HlOutline *outline = outlines->pdata[i];
        GVariantBuilder rows = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayuub)"));
        for (guint j = 0; j < outline->rows->len; j++) {
            const HlOutlineRow *row = hl_at(outline->rows, HlOutlineRow, j);
            g_variant_builder_add_value(&rows, pack_row(row));
        }
        g_variant_builder_add(&all, "(^ay@*)", outline->copy, g_variant_builder_end(&rows));
    }
    return g_variant_builder_end(&all);
}

static GPtrArray *unpack(GVariant *packed)
{
    GPtrArray *outlines = g_ptr_array_new_with_free_func((GDestroyNotify)hl_outline_free);
    for (gsize i = 0; i < g_variant_n_children(packed); i++) {
        g_autofree char *copy = NULL;
        g_autoptr(GVariant) rows = NULL;
        g_variant_get_child(packed, i, "(^ay@*)", &copy, &rows);
        HlOutline *outline = hl_outline_new(copy);
        g_ptr_array_add(outlines, outline);
        for (gsize j = 0; j < g_variant_n_children(rows); j++) {
            HlOutlineRow row = {0};
            g_variant_get_child(rows, j, ROW, &row.text, &row.key, &row.label, &row.line, &row.is_label);
            g_array_append_val(outline->rows, row);
        }
    }
    return outlines;
}

static gboolean store(const char *path, GBytes *entry, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return hl_fail_errno(error, "cannot make %s", folder);
    return g_file_set_contents_full(path, g_bytes_get_data(entry, NULL), (gssize)g_bytes_get_size(entry),
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
                                    error);
}

GPtrArray *hl_history_exchange(const char *key, const char *build, GPtrArray *outlines, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    g_autofree char *path = hl_cache_entry("listings", name);
    g_autoptr(GBytes) bytes = hl_map_file(path, MAX_ENTRY_SIZE, NULL, NULL);
    bytes = bytes ? bytes : g_bytes_new(NULL, 0);
    /* Bytes that are no such entry read as an empty one. */
    g_autoptr(GVariant) entry =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ENTRY), bytes, FALSE));
    g_autofree char *last_build = NULL;
    g_autoptr(GVariant) last = NULL;
    g_autoptr(GVariant) earlier = NULL;
    g_variant_get(entry, "(^ay@*@*)", &last_build, &last, &earlier);
    GVariant *previous = strcmp(last_build, build) == 0 ? earlier : last;
    g_autoptr(GVariant) fresh =
        g_variant_ref_sink(g_variant_new("(^ay@*@*)", build, pack(outlines), previous));
    /* Replacing a file waits for the disk. */
    g_autoptr(GBytes) fresh_bytes = g_variant_get_data_as_bytes(fresh);
    if (!g_bytes_equal(fresh_bytes, bytes) && !store(path, fresh_bytes, error))
        return NULL;
    return g_variant_n_children(previous) > 0 ? unpack(previous) : NULL;
}
