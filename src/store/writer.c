/* A thread that turns batches into rows. */
#include "store/writer.h"

#include "base/units.h"
#include "store/batch.h"
#include "store/costly.h"
#include "store/heap.h"
#include "store/recorded.h"
#include "store/trace.h"

#define COMMIT_INTERVAL HL_NS_PER_SECOND
#define ITEMS_PER_BLOCK 200000

typedef struct {
    const char *sql;
    GVariant *parameters;
} Statement;

typedef struct {
    guint64 address;
    guint32 module;
} Place;

struct HlWriter {
    /* The recorder's side. */
    HlProfile *profile;
    HlTaken taken;
    GAsyncQueue *queue;
    GThread *thread;
    gint has_failed;
    gboolean is_heap;
    GArray *costly; /* of a heap recording's latest samples; the thread reads it only with the last batch */

    /* The thread's side. Statements wait in `pending`, so that a transaction is open only for a moment. */
    HlDestination *destination;
    HlRun begun; /* the run as it stood when the writer was made */
    const HlContext *context;
    gboolean embeds_source;
    guint metric_count;
    HlDatabase *database;
    HlDisassembler *disassembler;
    HlPacker *packer;
    GArray *pending;
    GPtrArray *modules;
    GHashTable *stored_bodies;
    GHashTable *stored_sources;
    guint stored_stacks;
    guint stored_warnings;
    guint64 last_commit;
    GError *error;

    /* In a heap recording, code that is not the user's waits for the end; see costly.h. */
    GArray *places; /* Place, for each location */
};

static void clear_statement(gpointer statement)
{
    g_clear_pointer(&((Statement *)statement)->parameters, g_variant_unref);
}

static void plan(HlWriter *writer, const char *sql, GVariant *parameters)
{
    hl_push(writer->pending, Statement, sql, parameters ? g_variant_ref_sink(parameters) : NULL);
}

static void plan_block(HlWriter *writer, const char *kind)
{
    g_autoptr(GBytes) blob = hl_packer_finish(writer->packer);
    plan(writer, "INSERT INTO blocks (kind, data) VALUES (?, ?)",
         g_variant_new("(**)", hl_database_text(kind), hl_database_blob(blob)));
}

static void store_source(HlWriter *writer, HlModule *module, const char *path)
{
    HlSource *source = path && g_hash_table_add(writer->stored_sources, (gpointer)path)
                           ? hl_module_source(module, path)
                           : NULL;
    if (!source)
        return;
    g_autoptr(GBytes) blob = writer->embeds_source && !hl_source_is_withheld(source, writer->context)
                                 ? hl_packer_compress(writer->packer, g_bytes_get_data(source->bytes, NULL),
                                                      g_bytes_get_size(source->bytes))
                                 : NULL;
    g_autofree char *digest = blob ? NULL : g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, source->bytes);
    plan(writer, "INSERT INTO sources VALUES (?, ?, ?)",
         g_variant_new("(***)", hl_database_text(path), hl_database_text(digest), hl_database_blob(blob)));
}

/* Listings fold what the toolchain's headers bring in, so those are kept only where a sample fell. */
static void store_body(HlWriter *writer, guint32 module_id, HlBody *body)
{
    if (!body || !g_hash_table_add(writer->stored_bodies, body))
        return;
    gint64 id = g_hash_table_size(writer->stored_bodies);
    g_autoptr(GBytes) blob = hl_pack_body(writer->packer, body, writer->disassembler);
    plan(writer, "INSERT INTO bodies VALUES (?, ?)", g_variant_new("(x*)", id, hl_database_blob(blob)));
    for (guint i = 0; i < body->ranges->len; i++) {
        const HlRange *range = hl_at(body->ranges, HlRange, i);
        plan(writer, "INSERT OR IGNORE INTO parts VALUES (?, ?, ?, ?, ?)",
             g_variant_new("(xxxxx)", (gint64)module_id, range->start, range->end, id,
                           (gint64)hl_body_is_merged(body)));
    }
    const char *last = NULL;
    for (guint i = 0; i < body->spans->len; i++) {
        const HlSpan *span = hl_at(body->spans, HlSpan, i);
        if (span->file != last && hl_body_scope(body, span->scope)->function->origin > HL_ORIGIN_TOOLCHAIN)
            store_source(writer, body->module, last = span->file);
    }
    for (guint32 i = 0; i < body->scopes->len; i++)
        if (hl_body_scope(body, i)->function->origin > HL_ORIGIN_TOOLCHAIN)
            store_source(writer, body->module, hl_body_scope(body, i)->function->file);
}

static void store_body_at(HlWriter *writer, Place place)
{
    HlModule *module = place.module == HL_NO_ID ? NULL : writer->modules->pdata[place.module];
    if (module)
        store_body(writer, place.module, module->ops->body_at(module, place.address));
}

static gboolean has_own_frame(const GArray *frames)
{
    for (guint i = 0; i < frames->len; i++)
        if (hl_at(frames, HlFrame, i)->function->origin == HL_ORIGIN_OWN)
            return TRUE;
    return FALSE;
}

static void resolve(HlWriter *writer, HlNewLocation *location)
{
    Place place = {location->address, location->module};
    if (writer->is_heap)
        g_array_append_val(writer->places, place);
    if (location->module == HL_NO_ID)
        return;
    HlModule *module = writer->modules->pdata[location->module];
    if (!location->frames) {
        location->frames = hl_array_new(HlFrame);
        hl_module_frames(module, location->address, location->frames);
    }
    if (!writer->is_heap || has_own_frame(location->frames))
        store_body_at(writer, place);
    for (guint i = 0; i < location->frames->len; i++)
        store_source(writer, module, hl_at(location->frames, HlFrame, i)->file);
}

static void store_locations(HlWriter *writer, GArray *locations)
{
    for (guint i = 0; i < locations->len; i++)
        resolve(writer, hl_at(locations, HlNewLocation, i));
    for (guint i = 0; i < locations->len; i++) {
        const HlNewLocation *location = hl_at(locations, HlNewLocation, i);
        hl_pack_id(writer->packer, location->module);
        hl_pack_number(writer->packer, location->address);
        hl_pack_number(writer->packer, location->frames->len);
        for (guint j = 0; j < location->frames->len; j++) {
            const HlFrame *frame = hl_at(location->frames, HlFrame, j);
            hl_pack_function(writer->packer, frame->function);
            hl_pack_string(writer->packer, frame->file);
            hl_pack_number(writer->packer, frame->line);
        }
        if ((i + 1) % ITEMS_PER_BLOCK == 0 || i + 1 == locations->len)
            plan_block(writer, "locations");
    }
}

static void store_stacks(HlWriter *writer, GArray *stacks)
{
    for (guint i = 0; i < stacks->len; i++, writer->stored_stacks++) {
        const HlStackNode *node = hl_at(stacks, HlStackNode, i);
        hl_pack_id(writer->packer,
                   node->parent == HL_NO_ID ? HL_NO_ID : writer->stored_stacks - 1 - node->parent);
        hl_pack_id(writer->packer, node->location);
        if ((i + 1) % ITEMS_PER_BLOCK == 0 || i + 1 == stacks->len)
            plan_block(writer, "stacks");
    }
}

static void store_waits(HlWriter *writer, GArray *waits)
{
    for (guint i = 0; i < waits->len; i++) {
        const HlWait *wait = hl_at(waits, HlWait, i);
        hl_pack_number(writer->packer, wait->reason);
        hl_pack_string(writer->packer, wait->object);
        hl_pack_number(writer->packer, wait->holder);
        hl_pack_number(writer->packer, (guint64)wait->is_output);
        if ((i + 1) % ITEMS_PER_BLOCK == 0 || i + 1 == waits->len)
            plan_block(writer, "waits");
    }
}

static void store_intervals(HlWriter *writer, const HlInterval *intervals, guint count)
{
    for (guint i = 0; i < count; i++)
        hl_pack_number(writer->packer, intervals[i].duration);
    for (guint i = 0; i < count; i++)
        hl_pack_number(writer->packer, intervals[i].state);
    for (guint i = 0; i < count; i++)
        hl_pack_number(writer->packer, intervals[i].wait);
}

/* Column by column, which compresses best. */
static void store_samples(HlWriter *writer, const HlBatch *batch)
{
    if (batch->mode == HL_SAMPLES_REPLACE)
        plan(writer, "DELETE FROM blocks WHERE kind = 'samples'", NULL);
    for (guint first = 0; first < batch->samples->len; first += ITEMS_PER_BLOCK) {
        const HlSample *samples = hl_at(batch->samples, HlSample, first);
        guint count = MIN(ITEMS_PER_BLOCK, batch->samples->len - first);
        hl_pack_number(writer->packer, count);
        for (guint i = 0; i < count; i++)
            hl_pack_id(writer->packer, samples[i].stack);
        for (guint i = 0; i < count; i++)
            hl_pack_id(writer->packer, samples[i].thread);
        for (guint i = 0; i < count; i++)
            hl_pack_signed(writer->packer, (gint64)(samples[i].time - (i ? samples[i - 1].time : 0)));
        for (gsize metric = 0; metric < writer->metric_count; metric++)
            for (guint i = 0; i < count; i++)
                hl_pack_value(writer->packer, ((const double *)batch->values->pdata[metric])[first + i]);
        if (first < batch->intervals->len)
            store_intervals(writer, hl_at(batch->intervals, HlInterval, first), count);
        plan_block(writer, "samples");
    }
}

static void store_costly_bodies(HlWriter *writer)
{
    for (guint i = 0; i < writer->costly->len; i++)
        store_body_at(writer, *hl_at(writer->places, Place, *hl_at(writer->costly, guint32, i)));
}

static void store_batch(HlWriter *writer, HlBatch *batch)
{
    for (guint i = 0; i < batch->modules->len; i++) {
        HlModule *module = batch->modules->pdata[i];
        plan(writer, "INSERT INTO modules VALUES (?, ?, ?, ?, ?, ?, ?)",
             g_variant_new("(x***xx*)", (gint64)writer->modules->len, hl_database_text(module->path),
                           hl_database_text(module->build_id),
                           hl_database_text(module->arch ? module->arch->name : NULL),
                           (gint64)module->is_executable, (gint64)module->has_fixed_addresses,
                           hl_database_text(hl_module_debug_advice(module))));
        g_ptr_array_add(writer->modules, module);
    }
    for (guint i = 0; i < batch->threads->len; i++) {
        const HlThread *thread = hl_at(batch->threads, HlThread, i);
        plan(writer, "INSERT OR REPLACE INTO threads VALUES (?, ?, ?, ?, ?)",
             g_variant_new("(xxx**)", (gint64)batch->first_thread + i, (gint64)thread->pid,
                           (gint64)thread->tid, hl_database_text(thread->name),
                           hl_database_text(thread->process)));
    }
    store_locations(writer, batch->locations);
    store_stacks(writer, batch->stacks);
    store_waits(writer, batch->waits);
    store_samples(writer, batch);
    if (batch->is_last)
        store_costly_bodies(writer);
    if (batch->heap) {
        plan(writer, "DELETE FROM blocks WHERE kind = 'heap'", NULL);
        hl_pack_heap(writer->packer, batch->heap);
        plan_block(writer, "heap");
    }
    if (batch->trace) {
        plan(writer, "DELETE FROM blocks WHERE kind = 'trace'", NULL);
        hl_pack_trace(writer->packer, batch->trace);
        plan_block(writer, "trace");
    }
}

static gboolean commit(HlWriter *writer, const HlRun *run, GError **error)
{
    for (const HlRunField *field = hl_run_fields; field->key; field++) {
        GVariant *value = field->is_text ? hl_database_text(G_STRUCT_MEMBER(const char *, run, field->offset))
                                         : g_variant_new_int64(G_STRUCT_MEMBER(gint64, run, field->offset));
        plan(writer, "INSERT OR REPLACE INTO run VALUES (?, ?)",
             g_variant_new("(**)", hl_database_text(field->key), value));
    }
    for (const HlWarning *warning;
         (warning = hl_sink_warning(writer->context->sink, writer->stored_warnings));
         writer->stored_warnings++)
        if (strcmp(warning->kind, HL_SOURCE_WITHHELD) != 0)
            plan(writer, "INSERT INTO warnings (kind, text) VALUES (?, ?)",
                 g_variant_new("(**)", hl_database_text(warning->kind), hl_database_text(warning->text)));
    plan(writer, "COMMIT", NULL);
    gboolean done = hl_database_run(writer->database, "BEGIN IMMEDIATE", NULL, error);
    for (guint i = 0; done && i < writer->pending->len; i++)
        done = hl_database_run(writer->database, hl_at(writer->pending, Statement, i)->sql,
                               hl_at(writer->pending, Statement, i)->parameters, error);
    g_array_set_size(writer->pending, 0);
    writer->last_commit = hl_now();
    return done;
}

static gboolean create_file(HlWriter *writer, GError **error)
{
    if (!hl_destination_claim(writer->destination, error))
        return FALSE;
    /* Only to find what operands name: so the quickest that reads this machine, whatever the settings say. */
    const char *back_ends = hl_arch_is_x86(hl_arch_host()) ? "zydis" : "capstone,llvm";
    writer->disassembler = hl_disassembler_new_of(writer->context, back_ends, HL_SYNTAX_ADDRESSES, error);
    if (!writer->disassembler)
        return FALSE;
    writer->database = hl_database_create(writer->destination->path, error);
    if (!writer->database || !commit(writer, &writer->begun, error)) {
        g_prefix_error(error, "cannot write ");
        return FALSE;
    }
    hl_destination_keep(writer->destination, writer->context);
    return TRUE;
}

static void write_batch(HlWriter *writer, HlBatch *batch)
{
    store_batch(writer, batch);
    gboolean is_due = batch->is_last || hl_now() - writer->last_commit >= COMMIT_INTERVAL;
    if (is_due && !commit(writer, &batch->run, &writer->error)) {
        g_prefix_error(&writer->error, "cannot write ");
        g_atomic_int_set(&writer->has_failed, TRUE);
    }
}

static gpointer write_batches(gpointer data)
{
    HlWriter *writer = data;
    if (!create_file(writer, &writer->error))
        g_atomic_int_set(&writer->has_failed, TRUE);
    for (gboolean is_last = FALSE; !is_last;) {
        HlBatch *batch = g_async_queue_pop(writer->queue);
        is_last = batch->is_last;
        if (!writer->error)
            write_batch(writer, batch);
        hl_batch_free(batch);
    }
    return NULL;
}

static void hand_over(HlWriter *writer, HlSamplesMode mode, gboolean is_last)
{
    if (writer->is_heap && writer->profile->samples->len > 0) {
        g_array_unref(writer->costly);
        writer->costly = hl_find_costly_locations(writer->profile);
    }
    g_async_queue_push(writer->queue, hl_batch_take(writer->profile, &writer->taken, mode, is_last));
}

gboolean hl_writer_submit(HlWriter *writer, HlSamplesMode mode)
{
    hand_over(writer, mode, FALSE);
    return !g_atomic_int_get(&writer->has_failed);
}

static void free_writer(HlWriter *writer)
{
    g_array_unref(writer->places);
    g_array_unref(writer->costly);
    g_hash_table_unref(writer->stored_sources);
    g_hash_table_unref(writer->stored_bodies);
    g_ptr_array_unref(writer->modules);
    g_array_unref(writer->pending);
    hl_packer_free(writer->packer);
    g_clear_pointer(&writer->disassembler, hl_disassembler_free);
    g_clear_pointer(&writer->database, hl_database_unref);
    g_async_queue_unref(writer->queue);
    g_free(writer);
}

HlWriter *hl_writer_new(HlDestination *destination, HlProfile *profile, gboolean embeds_source,
                        const HlContext *context)
{
    HlWriter *writer = g_new(HlWriter, 1);
    *writer = (HlWriter){.profile = profile,
                         .queue = g_async_queue_new(),
                         .costly = hl_array_new(guint32),
                         .places = hl_array_new(Place),
                         .destination = destination,
                         .begun = profile->run,
                         .context = context,
                         .embeds_source = embeds_source,
                         .metric_count = profile->metrics->len,
                         .packer = hl_packer_new(),
                         .pending = hl_array_new(Statement),
                         .modules = g_ptr_array_new(),
                         .stored_bodies = g_hash_table_new(NULL, NULL),
                         .stored_sources = g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_set_clear_func(writer->pending, clear_statement);
    writer->is_heap =
        profile->metrics->len > 0 && hl_profile_metric(profile, 0)->resource == HL_RESOURCE_MEMORY;
    profile->first_changed_thread = 0;
    for (guint i = 0; i < profile->metrics->len; i++) {
        const HlMetric *metric = hl_at(profile->metrics, HlMetric, i);
        plan(writer, "INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
             g_variant_new("(x***xxdx)", (gint64)i, hl_database_text(metric->name),
                           hl_database_text(hl_value_unit_name(metric->unit)),
                           hl_database_text(metric->wording), (gint64)metric->resource,
                           (gint64)metric->is_exact, metric->sample_weight, (gint64)metric->accrues));
    }
    writer->begun.complete = FALSE;
    writer->thread = g_thread_new("writer", write_batches, writer);
    return writer;
}

gboolean hl_writer_finish(HlWriter *writer, GError **error)
{
    hand_over(writer, HL_SAMPLES_ADD, TRUE);
    g_thread_join(writer->thread);
    gboolean done = !writer->error;
    if (!done)
        g_propagate_error(error, writer->error);
    free_writer(writer);
    return done;
}
