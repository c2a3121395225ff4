/* Reads pprof. Its parts name one another by id and come in any order, so they are indexed first. */
#include "base/files.h"
#include "formats/import.h"
#include "formats/pprof.h"
#include "formats/protobuf.h"

#define FIELDS_EXAMINED 20
#define CUT_OFF                    \
    "it is truncated or damaged\n" \
    "copy it again"

typedef struct {
    HlImport *import;
    GPtrArray *strings;
    GArray *messages;             /* HlCursor */
    HlIdMap ids[HL_PPROF_STRING]; /* into `messages`, for mappings, locations and functions */
    HlIdMap locations;            /* ours, by pprof's id */
    double scales[HL_MAX_METRICS];
    gboolean lacks_parts;
} Pprof;

static gboolean is_message(HlCursor bytes)
{
    for (HlField field; hl_field_read(&bytes, &field);)
        continue;
    return !bytes.failed;
}

/* There is no magic number: its first fields must be of the right kinds, and one must be unlike text. */
static gboolean recognises(HlCursor bytes)
{
    HlField field;
    guint messages = 0;
    for (guint i = 0; i < FIELDS_EXAMINED && hl_field_read(&bytes, &field); i++) {
        gboolean should_be_message = field.number < HL_PPROF_STRING;
        if (field.number > HL_PPROF_HIGHEST_FIELD || (field.number <= HL_PPROF_STRING && !field.is_bytes) ||
            (should_be_message && !is_message(field.bytes)))
            return FALSE;
        HlCursor inside = field.bytes;
        messages += (should_be_message && hl_cursor_u8(&inside) == 8) ||
                    (field.number == HL_PPROF_STRING && inside.size == 0);
    }
    return messages > 0;
}

/* NULL for an empty one. */
static const char *string_of(Pprof *pprof, HlCursor message, guint number)
{
    guint64 index = hl_message_number(message, number);
    pprof->lacks_parts |= index >= pprof->strings->len;
    const char *text = index < pprof->strings->len ? pprof->strings->pdata[index] : "";
    return *text ? text : NULL;
}

/* Empty if there is none. */
static HlCursor message_of(Pprof *pprof, guint kind, guint64 id)
{
    guint32 index = hl_id_map_get(&pprof->ids[kind], id);
    pprof->lacks_parts |= id != 0 && index == HL_NO_ID;
    return index == HL_NO_ID ? (HlCursor){0} : *hl_at(pprof->messages, HlCursor, index);
}

static guint32 read_location(Pprof *pprof, HlCursor location)
{
    HlCursor mapping =
        message_of(pprof, HL_PPROF_MAPPING, hl_message_number(location, HL_PPROF_LOCATION_MAPPING));
    const char *module = string_of(pprof, mapping, HL_PPROF_MAPPING_FILE);
    guint64 offset = hl_message_number(location, HL_PPROF_LOCATION_ADDRESS) -
                     hl_message_number(mapping, HL_PPROF_MAPPING_START) +
                     hl_message_number(mapping, HL_PPROF_MAPPING_OFFSET);
    g_autofree char *place = g_strdup_printf("%s%s0x%" G_GINT64_MODIFIER "x",
                                             module ? hl_path_base(module) : "", module ? "+" : "", offset);
    g_autoptr(GArray) frames = hl_array_new(HlNamedFrame);
    for (HlField field; hl_field_read(&location, &field);) {
        if (field.number != HL_PPROF_LOCATION_LINE)
            continue;
        HlCursor function =
            message_of(pprof, HL_PPROF_FUNCTION, hl_message_number(field.bytes, HL_PPROF_LINE_FUNCTION));
        const char *name = string_of(pprof, function, HL_PPROF_FUNCTION_NAME);
        name = name ? name : string_of(pprof, function, HL_PPROF_FUNCTION_SYMBOL);
        hl_push(frames, HlNamedFrame, name ? name : place, module,
                string_of(pprof, function, HL_PPROF_FUNCTION_FILE),
                (guint32)hl_message_number(field.bytes, HL_PPROF_LINE_NUMBER),
                (guint32)hl_message_number(function, HL_PPROF_FUNCTION_LINE));
    }
    if (frames->len == 0)
        hl_push(frames, HlNamedFrame, place, module);
    return hl_import_location(pprof->import, hl_at(frames, HlNamedFrame, 0), frames->len);
}

static void read_type(Pprof *pprof, HlCursor type)
{
    static const struct {
        const char *theirs;
        HlValueUnit ours;
        double scale;
    } units[] = {{"nanoseconds", HL_UNIT_NS, 1},    {"microseconds", HL_UNIT_NS, 1e3},
                 {"milliseconds", HL_UNIT_NS, 1e6}, {"seconds", HL_UNIT_NS, 1e9},
                 {"bytes", HL_UNIT_BYTES, 1},       {"kilobytes", HL_UNIT_BYTES, 1024},
                 {NULL, HL_UNIT_COUNT, 1}};
    const char *name = string_of(pprof, type, HL_PPROF_TYPE_NAME);
    const char *unit = string_of(pprof, type, HL_PPROF_TYPE_UNIT);
    guint i = 0;
    while (units[i].theirs && g_strcmp0(units[i].theirs, unit) != 0)
        i++;
    HlMetric metric = {name ? name : "value", units[i].ours};
    if (hl_metrics_are_alike(&metric, &hl_cpu_metric))
        metric = hl_cpu_metric;
    else if (hl_metrics_are_alike(&metric, &hl_samples_metric))
        metric = hl_samples_metric;
    pprof->scales[hl_profile_add_metric(pprof->import->profile, metric)] = units[i].scale;
}

/* A heap profile's period is the bytes between two samples, and its values are scaled up from those. With a
 * period of 1 every allocation was counted. A count of objects is taken to go with the bytes that follow it,
 * as in Go. */
static void describe_memory(HlProfile *profile, guint64 period)
{
    double bytes = 0;
    for (guint i = profile->metrics->len; i-- > 0;) {
        HlMetric *metric = hl_at(profile->metrics, HlMetric, i);
        double total = hl_profile_total(profile, i);
        if (metric->unit == HL_UNIT_BYTES)
            bytes = total;
        metric->resource = HL_RESOURCE_MEMORY;
        metric->is_exact = period == 1;
        if (metric->unit == HL_UNIT_BYTES)
            metric->sample_weight = (double)period;
        else if (bytes > 0)
            metric->sample_weight = (double)period * total / bytes;
    }
}

static gboolean has_bytes(const HlProfile *profile)
{
    for (guint i = 0; i < profile->metrics->len; i++)
        if (hl_profile_metric(profile, i)->unit == HL_UNIT_BYTES)
            return TRUE;
    return FALSE;
}

static gboolean read_sample(Pprof *pprof, HlCursor sample, GArray *numbers, GArray *locations)
{
    HlProfile *profile = pprof->import->profile;
    hl_message_numbers(sample, HL_PPROF_SAMPLE_LOCATIONS, g_array_set_size(numbers, 0));
    g_array_set_size(locations, 0);
    for (guint i = 0; i < numbers->len; i++) {
        guint64 id = *hl_at(numbers, guint64, i);
        guint32 location = hl_id_map_get(&pprof->locations, id);
        if (location == HL_NO_ID)
            location = hl_id_map_intern(&pprof->locations, id,
                                        read_location(pprof, message_of(pprof, HL_PPROF_LOCATION, id)));
        g_array_append_val(locations, location);
    }
    hl_message_numbers(sample, HL_PPROF_SAMPLE_VALUES, g_array_set_size(numbers, 0));
    if (numbers->len != profile->metrics->len)
        return FALSE;
    double values[HL_MAX_METRICS];
    for (guint i = 0; i < numbers->len; i++)
        values[i] = (double)*hl_at(numbers, gint64, i) * pprof->scales[i];
    guint32 counter = hl_profile_find_metric(profile, "samples");
    profile->run.samples += counter != HL_NO_ID ? *hl_at(numbers, guint64, counter) : 1;
    hl_profile_add_sample(profile, (HlSample){0, hl_import_stack(pprof->import, locations), HL_NO_ID},
                          values);
    return TRUE;
}

/* FALSE if the file is cut off or damaged. */
static gboolean index_parts(Pprof *pprof)
{
    HlCursor file = pprof->import->bytes;
    for (HlField field; hl_field_read(&file, &field);) {
        if (field.number == HL_PPROF_STRING) {
            g_ptr_array_add(pprof->strings, g_strndup(field.bytes.size ? (const char *)field.bytes.bytes : "",
                                                      field.bytes.size));
        } else if (field.number >= HL_PPROF_MAPPING && field.number < HL_PPROF_STRING) {
            hl_id_map_intern(&pprof->ids[field.number], hl_message_number(field.bytes, HL_PPROF_ID),
                             pprof->messages->len);
            g_array_append_val(pprof->messages, field.bytes);
        }
    }
    return !file.failed && pprof->strings->len > 0 && pprof->import->profile->run.complete;
}

static gboolean read_parts(Pprof *pprof, GError **error)
{
    HlProfile *profile = pprof->import->profile;
    HlCursor whole = pprof->import->bytes;
    /* Names usually come last, so the start of a file alone would be samples of nothing. */
    if (!index_parts(pprof))
        return hl_fail(error, HL_ERROR_FAILED, CUT_OFF);
    HlField field;
    for (HlCursor file = whole; hl_field_read(&file, &field);) {
        if (field.number == HL_PPROF_SAMPLE_TYPE && profile->metrics->len == HL_MAX_METRICS)
            return hl_fail(error, HL_ERROR_FAILED, "it has more than the limit of %d sample types",
                           HL_MAX_METRICS);
        if (field.number == HL_PPROF_SAMPLE_TYPE)
            read_type(pprof, field.bytes);
        /* By the format's rule, the first mapping is the program's. */
        if (field.number == HL_PPROF_MAPPING && !pprof->import->program)
            pprof->import->program =
                hl_intern(profile->strings, string_of(pprof, field.bytes, HL_PPROF_MAPPING_FILE));
    }
    if (profile->metrics->len == 0)
        return hl_fail(error, HL_ERROR_FAILED, "it has no sample type, so it is truncated or damaged");
    g_autoptr(GArray) numbers = hl_array_new(guint64);
    g_autoptr(GArray) locations = hl_array_new(guint32);
    for (HlCursor file = whole; hl_field_read(&file, &field);)
        if (field.number == HL_PPROF_SAMPLE && !read_sample(pprof, field.bytes, numbers, locations))
            return hl_fail(error, HL_ERROR_FAILED, "it is damaged: a sample has %u values, not %u",
                           numbers->len, profile->metrics->len);

    if (has_bytes(profile))
        describe_memory(profile, hl_message_number(whole, HL_PPROF_PERIOD));
    const char *preferred = string_of(pprof, whole, HL_PPROF_DEFAULT_TYPE);
    guint32 metric = preferred ? hl_profile_find_metric(profile, preferred) : HL_NO_ID;
    hl_profile_prefer_metric(profile, metric != HL_NO_ID ? metric : profile->metrics->len - 1);
    profile->run.started = hl_message_number(whole, HL_PPROF_TIME);
    profile->run.duration = hl_message_number(whole, HL_PPROF_DURATION);
    if (hl_profile_metric(profile, 0)->resource == HL_RESOURCE_MEMORY)
        profile->run.kind = "heap";
    /* A cut between two fields leaves no other trace. */
    return !pprof->lacks_parts || hl_fail(error, HL_ERROR_FAILED, CUT_OFF);
}

static gboolean read_pprof(HlImport *import, GError **error)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) messages = hl_array_new(HlCursor);
    Pprof pprof = {import, strings, messages};
    gboolean is_read = read_parts(&pprof, error);
    for (guint i = 0; i < G_N_ELEMENTS(pprof.ids); i++)
        hl_id_map_clear(&pprof.ids[i]);
    hl_id_map_clear(&pprof.locations);
    return is_read;
}

const HlImporter hl_pprof_importer = {"pprof", recognises, read_pprof, .is_distinctive = TRUE};
