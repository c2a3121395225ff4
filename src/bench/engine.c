/* Every look at the data is another chance of a false alarm. So the risk is shared out beforehand: equally
 * among the comparisons, and of each share, half to the last look and half to a few early ones. */
#include "bench/engine.h"

#include "base/units.h"
#include "bench/empty.h"

#define USUAL_TIME (8 * HL_NS_PER_SECOND)
#define USUAL_TIME_ALONE (2 * HL_NS_PER_SECOND)

/* Each is after twice as many rounds as the one before. */
#define EARLY_LOOKS 8
#define FEWEST_ROUNDS 10

/* Instructions are counted twice, and more often only if the counts differ. */
#define FEWEST_COUNTS 2
#define MOST_COUNTS 5

typedef struct {
    HlMeasurement *measurement;
    const HlPlan *plan;
    int interrupts;
    double risk; /* for one comparison */
    guint race_count;
} Engine;

static void clear_candidate(gpointer data)
{
    HlCandidate *candidate = data;
    hl_program_free(candidate->program);
    g_clear_pointer(&candidate->prepare, hl_program_free);
    g_free(candidate->method);
}

static void clear_race(gpointer data)
{
    g_array_unref(((HlRace *)data)->candidates);
    g_array_unref(((HlRace *)data)->references);
}

GArray *hl_races_new(void)
{
    GArray *races = hl_array_new(HlRace);
    g_array_set_clear_func(races, clear_race);
    return races;
}

HlRace *hl_races_add(GArray *races)
{
    hl_push(races, HlRace, hl_array_new(HlCandidate), .references = hl_array_new(HlCandidate));
    g_array_set_clear_func(hl_last(races, HlRace)->references, clear_candidate);
    g_array_set_clear_func(hl_last(races, HlRace)->candidates, clear_candidate);
    return hl_last(races, HlRace);
}

static guint count_comparisons(const HlRace *race)
{
    guint count = race->candidates->len - !race->stored;
    for (guint i = 0; i < race->candidates->len; i++)
        count += hl_at(race->candidates, HlCandidate, i)->rival != 0;
    return count;
}

static guint count_timed(const HlRace *race)
{
    return race->candidates->len + race->references->len;
}

/* The candidates, and then the references. */
static HlCandidate *timed_at(const HlRace *race, guint index)
{
    guint count = race->candidates->len;
    return index < count ? hl_at(race->candidates, HlCandidate, index)
                         : hl_at(race->references, HlCandidate, index - count);
}

/* A runner's message names only the program, which may hold many benchmarks and have several builds. */
static gboolean name_failure(const HlCandidate *candidate, GError **error)
{
    if (candidate->result->variant)
        g_prefix_error(error, "%s: ", candidate->result->variant);
    if (candidate->runner->list)
        g_prefix_error(error, "%s: ", candidate->benchmark);
    return FALSE;
}

/* A round counts only if it is whole. */
static gboolean run_round(const Engine *engine, const HlRace *race, gboolean counts, GError **error)
{
    guint count = count_timed(race);
    g_autofree HlTiming *timings = g_new(HlTiming, count);
    g_autofree guint *order = g_new0(guint, count);
    for (guint i = 0; i < count; i++) {
        guint place = (guint)g_random_int_range(0, (gint32)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (guint i = 0; i < count; i++) {
        HlCandidate *candidate = timed_at(race, order[i]);
        candidate->interrupts = engine->interrupts;
        if (!hl_candidate_prepare(candidate, engine->interrupts, error))
            return FALSE;
        HlCounter *counter = engine->plan->counter;
        if (counter ? !hl_counter_run(counter, candidate, &timings[order[i]], error)
                    : !candidate->runner->slice(candidate, &timings[order[i]], error))
            return name_failure(candidate, error);
        timings[order[i]].empty_loop = candidate->runner->list ? hl_empty_loop_time() : 0;
    }
    for (guint i = 0; counts && i < count; i++)
        g_array_append_val(timed_at(race, i)->result->timings, timings[i]);
    return TRUE;
}

static gboolean warm_up(const Engine *engine, const HlRace *race, GError **error)
{
    for (guint i = 0; i < engine->plan->warmup; i++)
        if (!run_round(engine, race, FALSE, error))
            return FALSE;
    return TRUE;
}

/* Gives whether more rounds would add nothing to it. */
static gboolean add_comparison(const Engine *engine, const HlResult *baseline, const HlResult *result,
                               double risk, GArray *comparisons)
{
    HlComparison comparison = hl_compare(engine->measurement, baseline, result, risk);
    g_array_append_val(comparisons, comparison);
    double limit = engine->plan->limit;
    return comparison.verdict != HL_UNCLEAR &&
           (comparison.ratio.low > limit || comparison.ratio.high < limit);
}

/* Appends the race's ratios, once its candidates are summarised. Gives whether all are as precise as the
 * margin. */
static gboolean add_ratios(const Engine *engine, const HlRace *race, double risk)
{
    HlMeasurement *measurement = engine->measurement;
    gboolean are_precise = TRUE;
    for (guint i = 0; i < race->references->len; i++) {
        HlResult *reference = hl_at(race->references, HlCandidate, i)->result;
        hl_result_summarise(reference, measurement->clock);
        HlComparison comparison = hl_compare(measurement, reference, reference->reference_of, risk);
        g_array_append_val(measurement->ratios, comparison);
        HlEstimate ratio = comparison.ratio;
        are_precise &= ratio.high - ratio.low <= 2 * measurement->margin * ratio.value;
    }
    return are_precise;
}

/* Appends the race's comparisons, and gives whether more rounds would add nothing. */
static gboolean look(const Engine *engine, const HlRace *race, double risk, GArray *comparisons)
{
    const HlMeasurement *measurement = engine->measurement;
    const HlResult *baseline = race->stored ? race->stored : hl_at(race->candidates, HlCandidate, 0)->result;
    gboolean is_clear = TRUE;
    for (guint i = 0; i < race->candidates->len; i++) {
        HlResult *result = hl_at(race->candidates, HlCandidate, i)->result;
        hl_result_summarise(result, measurement->clock);
        if (result != baseline)
            is_clear &= add_comparison(engine, baseline, result, risk, comparisons);
    }
    for (guint i = 0; i < race->candidates->len; i++) {
        const HlCandidate *candidate = hl_at(race->candidates, HlCandidate, i);
        const HlResult *rival = hl_at(race->candidates, HlCandidate, candidate->rival)->result;
        if (candidate->rival)
            is_clear &= add_comparison(engine, rival, candidate->result, risk, comparisons);
    }
    if (!add_ratios(engine, race, risk))
        return FALSE;
    /* Ratios are what such a benchmark is for, and they are steadier than its own time. */
    return count_comparisons(race) || race->references->len > 0
               ? is_clear
               : baseline->time.high - baseline->time.low <= measurement->margin * baseline->time.value;
}

static gboolean run_race(const Engine *engine, const HlRace *race, guint number, GError **error)
{
    const HlPlan *plan = engine->plan;
    GArray *comparisons = engine->measurement->comparisons;
    guint earlier = comparisons->len;
    guint earlier_ratios = engine->measurement->ratios->len;
    gboolean is_fixed = plan->most_runs && plan->least_runs == plan->most_runs;
    double last_risk = is_fixed ? engine->risk : engine->risk / 2;
    double early_risk = engine->risk / 2 / EARLY_LOOKS;
    guint least = plan->least_runs ? plan->least_runs
                  : plan->time     ? 1
                                   : MAX(FEWEST_ROUNDS, hl_fewest_values(last_risk));
    guint64 time = plan->time ? plan->time : count_comparisons(race) ? USUAL_TIME : USUAL_TIME_ALONE;
    guint next_look = MAX(hl_fewest_values(early_risk), least);
    guint looks_left = is_fixed ? 0 : EARLY_LOOKS;
    guint rounds = 0;
    gboolean is_well = warm_up(engine, race, error);
    for (guint64 began = hl_now(); is_well && (is_well = run_round(engine, race, TRUE, error));) {
        rounds++;
        double done = MIN((double)(hl_now() - began) / (double)time, (double)rounds / least);
        done = MAX(is_fixed ? 0 : done, plan->most_runs ? (double)rounds / plan->most_runs : 0);
        if (done >= 1)
            break;
        if (plan->progress)
            plan->progress(plan->data, hl_at(race->candidates, HlCandidate, 0)->result->name, rounds,
                           (number + done) / engine->race_count);
        if (rounds != next_look || !looks_left)
            continue;
        if (look(engine, race, early_risk, comparisons))
            return TRUE;
        g_array_set_size(comparisons, earlier);
        g_array_set_size(engine->measurement->ratios, earlier_ratios);
        next_look *= 2;
        looks_left--;
    }
    if (rounds)
        look(engine, race, last_risk, comparisons);
    return is_well;
}

static gboolean all_repeat(const HlRace *race)
{
    gboolean repeats = TRUE;
    for (guint i = 0; i < race->candidates->len; i++) {
        HlResult *result = hl_at(race->candidates, HlCandidate, i)->result;
        hl_result_summarise(result, HL_CLOCK_INSTRUCTIONS);
        repeats &= hl_result_repeats(result);
    }
    return repeats;
}

static gboolean count_race(const Engine *engine, const HlRace *race, guint number, GError **error)
{
    const HlPlan *plan = engine->plan;
    guint least = plan->least_runs ? plan->least_runs : FEWEST_COUNTS;
    guint most = plan->most_runs ? plan->most_runs : MAX(least, MOST_COUNTS);
    guint rounds = 0;
    gboolean is_well = warm_up(engine, race, error);
    while (is_well && rounds < most && (rounds < least || !all_repeat(race))) {
        if (plan->progress)
            plan->progress(plan->data, hl_at(race->candidates, HlCandidate, 0)->result->name, rounds + 1,
                           (number + (double)rounds / most) / engine->race_count);
        is_well = run_round(engine, race, TRUE, error);
        rounds += (guint)is_well;
    }
    if (rounds)
        look(engine, race, engine->risk, engine->measurement->comparisons);
    return is_well;
}

gboolean hl_run_races(HlMeasurement *measurement, GArray *races, const HlPlan *plan, int interrupts,
                      GError **error)
{
    guint comparisons = 0;
    for (guint i = 0; i < races->len; i++)
        comparisons += count_comparisons(hl_at(races, HlRace, i));
    Engine engine = {measurement, plan, interrupts, HL_RISK / MAX(comparisons, 1), races->len};
    g_autoptr(GError) cause = NULL;
    gboolean is_well = TRUE;
    for (guint i = 0; is_well && i < races->len; i++) {
        const HlRace *race = hl_at(races, HlRace, i);
        is_well = plan->counter ? count_race(&engine, race, i, &cause) : run_race(&engine, race, i, &cause);
        for (guint j = 0; j < count_timed(race); j++) {
            HlCandidate *candidate = timed_at(race, j);
            if (candidate->runner->rest)
                candidate->runner->rest(candidate);
        }
        if (cause && plan->failures && !hl_is_interrupted(interrupts)) {
            g_ptr_array_add(plan->failures, g_strdup(cause->message));
            g_clear_error(&cause);
            is_well = TRUE;
        }
    }
    hl_measurement_set_growth(measurement);
    /* The terminal's Ctrl-C reaches the program too, which may then seem to have failed. */
    measurement->is_interrupted = hl_is_interrupted(interrupts);
    if (cause && !measurement->is_interrupted)
        g_propagate_error(error, g_steal_pointer(&cause));
    return is_well || measurement->is_interrupted;
}
