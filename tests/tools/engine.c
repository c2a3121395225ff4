/* Gives the statistics and the engine made-up timings, so that they can be checked without a clock.
 *
 * usage: engine median RISK VALUE...
 *        engine races SEED TRIALS RACES FACTOR NOISE     prints each comparison's verdict and interval */
#include "bench/engine.h"

#include <math.h>
#include <stdio.h>

#define MOST_RUNS 400

typedef struct {
    GRand *random;
    double noise;
    double drift;
} Machine;

typedef struct {
    Machine *machine;
    double factor;
} Work;

/* Skewed noise, now and then a long stall, and a speed that wanders. */
static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    const Work *work = candidate->state;
    Machine *machine = work->machine;
    machine->drift = 0.99 * machine->drift + machine->noise * g_rand_double_range(machine->random, -0.2, 0.2);
    double delay = -machine->noise * log(1 - g_rand_double(machine->random));
    double stall = g_rand_double(machine->random) < 0.1 ? 3 : 1;
    *timing = (HlTiming){1e6 * work->factor * exp(machine->drift + delay) * stall};
    return TRUE;
}

static void run_trial(Machine *machine, guint count, double factor)
{
    static const HlRunner runner = {"made up", .slice = slice};
    g_autoptr(HlMeasurement) measurement = hl_measurement_new(HL_CLOCK_WALL, 0.02);
    g_autoptr(GArray) races = hl_races_new();
    Work works[] = {{machine, 1}, {machine, factor}};
    for (guint i = 0; i < count; i++) {
        HlRace *race = hl_races_add(races);
        for (guint j = 0; j < G_N_ELEMENTS(works); j++)
            hl_push(race->candidates, HlCandidate, &runner, g_new0(HlProgram, 1),
                    .result = hl_measurement_add(measurement, "work", NULL), .state = &works[j]);
    }
    hl_run_races(measurement, races, &(HlPlan){.most_runs = MOST_RUNS, .time = G_MAXINT64}, -1, NULL);
    for (guint i = 0; i < count; i++) {
        const HlComparison *comparison = hl_at(measurement->comparisons, HlComparison, i);
        printf("%s,%.9g,%.9g,%u ", hl_verdict_name(comparison->verdict), comparison->ratio.low,
               comparison->ratio.high, comparison->candidate->timings->len);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    g_autofree double *numbers = g_new0(double, argc + 5);
    for (int i = 2; i < argc; i++)
        numbers[i - 2] = g_ascii_strtod(argv[i], NULL);
    if (argc > 3 && strcmp(argv[1], "median") == 0) {
        guint count = (guint)argc - 3;
        hl_sort_doubles(numbers + 1, count);
        HlEstimate median = hl_estimate_median(numbers + 1, count, numbers[0]);
        printf("%.17g %.17g %.17g %u\n", median.value, median.low, median.high,
               hl_count_outliers(numbers + 1, count));
        return 0;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)numbers[0]);
    g_random_set_seed((guint32)numbers[0]);
    Machine machine = {random, numbers[4]};
    for (guint trial = 0; trial < numbers[1]; trial++)
        run_trial(&machine, (guint)numbers[2], numbers[3]);
    return 0;
}
