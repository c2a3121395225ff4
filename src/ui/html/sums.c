/* Sums samples into rows, and writes the rows as columns. */
#include "ui/html/sums.h"

#include "ui/html/column.h"
#include "ui/json/report.h"

typedef struct {
    guint32 stack; /* an index into `stacks` */
    guint32 place; /* (the thread's id + 1) * HL_TIME_STEPS + the step; a thread of 0 is none */
} Row;

typedef struct {
    HlPageSums *sums;
    HlIdMap stack_numbers;
    HlIdMap row_numbers;
    guint64 step_length;
} Summing;

static double *row_values(const HlPageSums *sums, guint row)
{
    return hl_at(sums->values, double, (gsize)row * sums->readings->len);
}

static guint32 find_or_add_row(Summing *summing, const HlSample *sample, guint step)
{
    HlPageSums *sums = summing->sums;
    guint32 stack = hl_id_map_intern(&summing->stack_numbers, sample->stack, sums->stacks->len);
    if (stack == sums->stacks->len)
        g_array_append_vals(sums->stacks, &sample->stack, 1);
    guint32 place = (sample->thread + 1) * HL_TIME_STEPS + step;
    guint32 row = hl_id_map_intern(&summing->row_numbers, hl_id_pair(stack, place), sums->rows->len);
    if (row == sums->rows->len) {
        hl_push(sums->rows, Row, stack, place);
        g_array_set_size(sums->values, sums->rows->len * sums->readings->len);
    }
    return row;
}

/* The last step takes all that lies past the end of the run. */
static guint step_at(const Summing *summing, guint64 time)
{
    return (guint)MIN(time / summing->step_length, summing->sums->steps - 1);
}

static HlRange time_of_step(const Summing *summing, guint step)
{
    gboolean is_last = step + 1 == summing->sums->steps;
    return (HlRange){step * summing->step_length, is_last ? G_MAXUINT64 : (step + 1) * summing->step_length};
}

static void add_sample(Summing *summing, const HlProfile *profile, guint index)
{
    HlPageSums *sums = summing->sums;
    const HlSample *sample = hl_at(profile->samples, HlSample, index);
    guint64 duration = MIN(hl_profile_interval(profile, index).duration, G_MAXUINT64 - sample->time);
    guint last_step = step_at(summing, sample->time + duration);
    for (guint step = step_at(summing, sample->time); step <= last_step; step++) {
        guint32 row = HL_NO_ID;
        for (guint metric = 0; metric < sums->readings->len; metric++) {
            double value =
                hl_reading_sample_value_in(sums->readings->pdata[metric], index, time_of_step(summing, step));
            if (value == 0)
                continue;
            if (row == HL_NO_ID)
                row = find_or_add_row(summing, sample, step);
            row_values(sums, row)[metric] += value;
        }
    }
}

HlPageSums *hl_page_sums_new(GPtrArray *readings, guint steps)
{
    const HlProfile *profile = ((const HlReading *)readings->pdata[0])->profile;
    HlPageSums *sums = g_new(HlPageSums, 1);
    *sums = (HlPageSums){readings, steps, hl_array_new(guint32), hl_array_new(Row), hl_array_new(double)};
    Summing summing = {sums, .step_length = MIN(profile->run.duration / steps, G_MAXUINT64 - 1) + 1};
    for (guint i = 0; i < profile->samples->len; i++)
        add_sample(&summing, profile, i);
    hl_id_map_clear(&summing.stack_numbers);
    hl_id_map_clear(&summing.row_numbers);
    return sums;
}

void hl_page_sums_free(HlPageSums *sums)
{
    g_ptr_array_unref(sums->readings);
    g_array_unref(sums->stacks);
    g_array_unref(sums->rows);
    g_array_unref(sums->values);
    g_free(sums);
}

static int heaviest_first(gconstpointer a, gconstpointer b, gpointer data)
{
    const double *weights = data;
    return HL_COMPARE(weights[*(const guint32 *)b], weights[*(const guint32 *)a]);
}

GArray *hl_page_sums_heaviest_stacks(const HlPageSums *sums)
{
    g_autofree double *weights = g_new0(double, sums->stacks->len);
    for (guint metric = 0; metric < sums->readings->len; metric++) {
        double total = ((const HlReading *)sums->readings->pdata[metric])->total;
        for (guint row = 0; total != 0 && row < sums->rows->len; row++)
            weights[hl_at(sums->rows, Row, row)->stack] += row_values(sums, row)[metric] / total;
    }
    GArray *order = hl_array_new(guint32);
    for (guint32 i = 0; i < sums->stacks->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, heaviest_first, weights);
    return order;
}

void hl_page_sums_add_to(const HlPageSums *sums, json_object *object)
{
    g_autoptr(GString) column = g_string_new(NULL);
    /* As differences, which compress better. */
    double previous = 0;
    for (guint row = 0; row < sums->rows->len; row++) {
        double stack = hl_at(sums->rows, Row, row)->stack;
        hl_column_add(column, stack - previous);
        previous = stack;
    }
    hl_column_finish(column, object, "stacks");

    for (guint row = 0; row < sums->rows->len; row++)
        hl_column_add(column, hl_at(sums->rows, Row, row)->place);
    hl_column_finish(column, object, "places");
    hl_json_number(object, "steps", sums->steps);

    json_object *metrics = hl_json_list(object, "metrics");
    for (guint metric = 0; metric < sums->readings->len; metric++) {
        json_object *item = hl_json_item(metrics);
        const HlReading *reading = sums->readings->pdata[metric];
        hl_json_metric(item, "name", reading->metric);
        hl_json_number(item, "total", reading->total);
        hl_json_number(item, "unfiltered_total", reading->unfiltered_total);
        for (guint row = 0; row < sums->rows->len; row++)
            hl_column_add(column, row_values(sums, row)[metric]);
        hl_column_finish(column, item, "values");
    }
}
