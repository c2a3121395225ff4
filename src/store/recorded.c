/* Packs a body, and serves it again as a module. */
#include "store/recorded.h"

#include "listing/operands.h"
#include "module/kernel/kernel.h"
#include "module/name_parts.h"

typedef struct {
    HlRange range;
    gint64 body_id;
    gboolean may_be_merged;
    HlBody *body; /* once it is loaded */
    HlCursor bytes;
} Part;

typedef struct {
    HlModule base;
    HlDatabase *database;
    gint64 id;
    const char *advice;
    GArray *parts; /* by address; read on first use */
    GPtrArray *blobs;
    GArray *places;
    HlIdMap place_ids;
    HlModule *kernel; /* the running one, for code that could not be recorded */
} Recorded;

static void pack_places(HlPacker *packer, HlBody *body, HlDisassembler *disassembler)
{
    HlModule *module = body->module;
    g_autoptr(HlDisassembly) disassembly = hl_body_disassemble(body, disassembler, NULL);
    g_auto(HlIdMap) seen = {0};
    for (guint i = 0; disassembly && i < disassembly->instructions->len; i++) {
        const HlMeaning *meaning = &hl_at(disassembly->instructions, HlDecoded, i)->meaning;
        HlPlace place;
        guint32 fresh = (guint32)seen.count;
        /* A jump to an instruction of the body gets a label; one to its host's part gets a name in a copy. */
        gboolean stays_inside = body->scopes->len == 1 && meaning->ref == HL_REF_CODE &&
                                meaning->flow != HL_FLOW_CALL &&
                                hl_array_find_range(body->spans, meaning->target);
        if (stays_inside || !hl_names_address(module, meaning) ||
            hl_id_map_intern(&seen, meaning->target, fresh) != fresh ||
            !module->ops->describe(module, meaning->target, &place))
            continue;
        hl_pack_number(packer, meaning->target);
        hl_pack_number(packer, place.kind);
        hl_pack_string(packer, place.name);
        hl_pack_number(packer, place.offset);
        hl_pack_bytes(packer, place.bytes);
    }
}

GBytes *hl_pack_body(HlPacker *packer, HlBody *body, HlDisassembler *disassembler)
{
    hl_pack_number(packer, body->ranges->len);
    for (guint i = 0; i < body->ranges->len; i++) {
        HlRange range = *hl_at(body->ranges, HlRange, i);
        hl_pack_number(packer, range.start);
        hl_pack_bytes(packer, body->module->ops->bytes(body->module, range));
    }
    hl_pack_number(packer, body->aliases->len);
    for (guint i = 0; i < body->aliases->len; i++)
        hl_pack_function(packer, body->aliases->pdata[i]);
    hl_pack_number(packer, body->scopes->len);
    for (guint32 i = 0; i < body->scopes->len; i++) {
        const HlScope *scope = hl_body_scope(body, i);
        hl_pack_function(packer, scope->function);
        hl_pack_id(packer, scope->parent);
        hl_pack_string(packer, scope->call_file);
        hl_pack_number(packer, scope->call_line);
    }
    GArray *spans = hl_body_spans(body);
    hl_pack_number(packer, spans->len);
    HlSpan before = {0};
    for (guint i = 0; i < spans->len; i++) {
        const HlSpan *span = hl_at(spans, HlSpan, i);
        hl_pack_number(packer, span->range.start - before.range.end);
        hl_pack_number(packer, span->range.end - span->range.start);
        hl_pack_signed(packer, (gint64)span->scope - before.scope);
        hl_pack_string(packer, span->file);
        hl_pack_signed(packer, (gint64)span->line - before.line);
        before = *span;
    }
    pack_places(packer, body, disassembler);
    return hl_packer_finish(packer);
}

static void unpack_tables(HlUnpacker *blob, HlBody *body)
{
    for (guint count = hl_unpack_count(blob); count > 0; count--)
        g_ptr_array_add(body->aliases, (gpointer)hl_unpack_function(blob));
    for (guint i = 0, count = hl_unpack_count(blob); i < count; i++) {
        HlScope scope = {.function = hl_unpack_function(blob)};
        scope.parent = hl_unpack_id(blob, i);
        scope.call_file = hl_unpack_string(blob);
        scope.call_line = (guint32)hl_cursor_uleb(&blob->cursor);
        if (i > 0 && scope.parent == HL_NO_ID)
            hl_cursor_fail(&blob->cursor);
        g_array_append_val(body->scopes, scope);
    }
    body->spans = hl_array_new(HlSpan);
    HlSpan span = {0};
    for (guint count = hl_unpack_count(blob); count > 0; count--) {
        span.range.start = span.range.end + hl_cursor_uleb(&blob->cursor);
        span.range.end = span.range.start + hl_cursor_uleb(&blob->cursor);
        span.scope += (guint32)hl_unpack_signed(blob);
        span.file = hl_unpack_string(blob);
        span.line += (guint32)hl_unpack_signed(blob);
        if (span.scope >= body->scopes->len)
            hl_cursor_fail(&blob->cursor);
        g_array_append_val(body->spans, span);
    }
}

static void unpack_places(HlUnpacker *blob, Recorded *recorded)
{
    while (hl_cursor_left(&blob->cursor) > 0) {
        guint64 address = hl_cursor_uleb(&blob->cursor);
        HlPlace place = {.kind = (HlPlaceKind)hl_cursor_uleb(&blob->cursor)};
        place.name = hl_unpack_string(blob);
        place.offset = hl_cursor_uleb(&blob->cursor);
        place.bytes = hl_unpack_bytes(blob);
        if (hl_id_map_intern(&recorded->place_ids, address, recorded->places->len) == recorded->places->len)
            g_array_append_val(recorded->places, place);
    }
}

static void load_body(Recorded *recorded, gint64 id)
{
    g_autoptr(sqlite3_stmt) row = hl_database_query(
        recorded->database, "SELECT data FROM bodies WHERE id = ?", g_variant_new("(x)", id), NULL);
    gboolean found = row && sqlite3_step(row) == SQLITE_ROW;
    HlUnpacker *blob =
        hl_unpacker_new(found ? hl_database_inflate(recorded->database, row, 0, HL_MAX_BLOB_SIZE) : NULL);
    g_ptr_array_add(recorded->blobs, blob);
    HlBody *body = hl_module_new_body(&recorded->base);
    g_autoptr(GArray) code = hl_array_new(HlCursor);
    for (guint count = hl_unpack_count(blob); count > 0; count--) {
        guint64 start = hl_cursor_uleb(&blob->cursor);
        HlCursor bytes = hl_unpack_bytes(blob);
        g_array_append_val(code, bytes);
        hl_push(body->ranges, HlRange, start, start + bytes.size);
    }
    unpack_tables(blob, body);
    unpack_places(blob, recorded);
    if (blob->cursor.failed || body->scopes->len == 0) {
        hl_warn(recorded->base.context->sink, "damaged",
                "some of the code in %s is damaged and cannot be listed", recorded->database->path);
        return;
    }
    for (guint i = 0; i < body->ranges->len; i++) {
        Part *part = hl_array_find_range(recorded->parts, hl_at(body->ranges, HlRange, i)->start);
        if (part && part->body_id == id) {
            *hl_at(body->ranges, HlRange, i) = part->range;
            part->body = body;
            part->bytes = *hl_at(code, HlCursor, i);
        }
    }
}

static GArray *parts_of(Recorded *recorded)
{
    if (recorded->parts)
        return recorded->parts;
    recorded->parts = hl_array_new(Part);
    /* The columns are not named, as a file may lack the last. */
    enum { START = 1, END, BODY, IS_MERGED };
    g_autoptr(sqlite3_stmt) row = hl_database_query(
        recorded->database, "SELECT * FROM parts WHERE module = ?", g_variant_new("(x)", recorded->id), NULL);
    while (row && sqlite3_step(row) == SQLITE_ROW) {
        HlRange range = {(guint64)sqlite3_column_int64(row, START), (guint64)sqlite3_column_int64(row, END)};
        gboolean may_be_merged = sqlite3_column_count(row) <= IS_MERGED || sqlite3_column_int(row, IS_MERGED);
        hl_push(recorded->parts, Part, range, sqlite3_column_int64(row, BODY), may_be_merged);
    }
    g_array_sort(recorded->parts, hl_compare_keys);
    return recorded->parts;
}

/* NULL unless the body there can be had. */
static const Part *part_at(Recorded *recorded, guint64 address)
{
    Part *part = hl_array_find_range(parts_of(recorded), address);
    if (part && !part->body && !part->bytes.failed) {
        part->bytes.failed = true;
        load_body(recorded, part->body_id);
    }
    return part && part->body ? part : NULL;
}

static HlBody *body_at(HlModule *module, guint64 address)
{
    const Part *part = part_at((Recorded *)module, address);
    return part ? part->body : NULL;
}

static gboolean may_be_merged(HlModule *module, guint64 address)
{
    const Part *part = hl_array_find_range(parts_of((Recorded *)module), address);
    return part && part->may_be_merged;
}

static void list_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    GArray *parts = parts_of((Recorded *)module);
    for (guint i = 0; i < parts->len; i++) {
        guint64 start = hl_at(parts, Part, i)->range.start;
        HlBody *body = body_at(module, start);
        if (body && hl_at(body->ranges, HlRange, 0)->start == start)
            g_ptr_array_add(bodies, body);
    }
}

/* Addresses in the kernel change with every boot, so it must be the same one, unless the user names a core.
 */
static HlModule *running_kernel(Recorded *recorded)
{
    HlModule *module = &recorded->base;
    if (strcmp(module->path, HL_KERNEL_PATH) != 0)
        return NULL;
    if (!recorded->kernel)
        recorded->kernel = hl_kallsyms_module_new(module->context);
    gboolean is_named = *hl_settings_get(module->context->settings, "kernel.kcore") != '\0';
    return is_named || g_strcmp0(recorded->kernel->build_id, module->build_id) == 0 ? recorded->kernel : NULL;
}

static const char *code_advice(HlModule *module)
{
    HlModule *kernel = running_kernel((Recorded *)module);
    return kernel ? kernel->ops->code_advice(kernel)
                  : "it could not be read when this was recorded; for the kernel, name a core of that boot "
                    "with --kcore FILE";
}

static HlCursor read_bytes(HlModule *module, HlRange range)
{
    const Part *part = part_at((Recorded *)module, range.start);
    HlCursor rest =
        part ? hl_cursor_at(part->bytes, range.start - part->range.start) : (HlCursor){.failed = true};
    HlModule *kernel = part && part->bytes.size == 0 ? running_kernel((Recorded *)module) : NULL;
    if (kernel)
        rest = hl_cursor_at(kernel->ops->bytes(kernel, part->range), range.start - part->range.start);
    return hl_cursor_slice(&rest, range.end - range.start);
}

static gboolean describe(HlModule *module, guint64 address, HlPlace *place)
{
    const Recorded *recorded = (Recorded *)module;
    guint32 id = hl_id_map_get(&recorded->place_ids, address);
    if (id != HL_NO_ID)
        *place = *hl_at(recorded->places, HlPlace, id);
    HlModule *kernel = recorded->kernel;
    return id != HL_NO_ID || (kernel && g_strcmp0(kernel->build_id, module->build_id) == 0 &&
                              kernel->ops->describe(kernel, address, place));
}

static HlSource *read_source(HlModule *module, const char *path)
{
    g_autoptr(sqlite3_stmt) row =
        hl_database_query(((Recorded *)module)->database, "SELECT sha256, data FROM sources WHERE path = ?",
                          g_variant_new("(*)", hl_database_text(path)), NULL);
    if (!row || sqlite3_step(row) != SQLITE_ROW)
        return NULL;
    if (sqlite3_column_type(row, 1) != SQLITE_NULL) {
        g_autoptr(GBytes) bytes =
            hl_database_inflate(((Recorded *)module)->database, row, 1, HL_MAX_SOURCE_SIZE);
        return bytes ? hl_source_new(bytes) : NULL;
    }
    /* The text was left out. The file here serves only if it is the very one that was recorded. */
    g_autoptr(HlSource) local = hl_source_read(path);
    g_autofree char *digest = local ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, local->bytes) : NULL;
    if (digest && g_strcmp0(digest, hl_column_text(row, 0)) == 0)
        return g_steal_pointer(&local);
    hl_warn(module->context->sink, "source-changed",
            "%s is not shown: it is gone or has changed, and the recording does not embed it\n"
            "restore that file, or record again without --no-embed-source",
            path);
    return NULL;
}

static const char *debug_advice(HlModule *module)
{
    return ((Recorded *)module)->advice;
}

static void clear(HlModule *module)
{
    Recorded *recorded = (Recorded *)module;
    g_clear_pointer(&recorded->kernel, hl_module_unref);
    hl_id_map_clear(&recorded->place_ids);
    g_array_unref(recorded->places);
    g_ptr_array_unref(recorded->blobs);
    g_clear_pointer(&recorded->parts, g_array_unref);
    hl_database_unref(recorded->database);
}

HlModule *hl_recorded_module_new(HlDatabase *database, sqlite3_stmt *row, const HlContext *context)
{
    static const HlModuleOps ops = {body_at,
                                    list_bodies,
                                    read_bytes,
                                    describe,
                                    clear,
                                    .read_source = read_source,
                                    .debug_advice = debug_advice,
                                    .code_advice = code_advice,
                                    .may_be_merged = may_be_merged};
    const char *path = hl_column_text(row, 1);
    const char *arch = hl_column_text(row, 3);
    Recorded *recorded = hl_module_alloc(sizeof *recorded, &ops, path ? path : "[unknown]", context);
    HlModule *module = &recorded->base;
    module->build_id = g_strdup(hl_column_text(row, 2));
    module->arch = arch ? hl_arch_by_name(arch) : NULL;
    module->is_executable = sqlite3_column_int(row, 4) != 0;
    module->has_fixed_addresses = sqlite3_column_int(row, 5) != 0;
    recorded->advice = hl_intern(module->strings, hl_column_text(row, 6));
    recorded->id = sqlite3_column_int64(row, 0);
    recorded->database = hl_database_ref(database);
    recorded->blobs = g_ptr_array_new_with_free_func((GDestroyNotify)hl_unpacker_free);
    recorded->places = hl_array_new(HlPlace);
    return module;
}
