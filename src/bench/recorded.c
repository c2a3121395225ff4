/* A harness allocates and computes too. That is left out by the runner's focus, or where iterations can be
 * asked for, by taking one iteration from two. */
#include "bench/recorded.h"

#include "base/files.h"
#include "base/units.h"
#include "module/elf/elf.h"
#include "profile/completeness.h"
#include "profile/heap.h"
#include "record/cpu.h"
#include "record/heap/collector.h"
#include "store/reader.h"

#include <math.h>

/* Higher than for `cpu`, as commands that are benchmarked are short. */
#define FREQUENCY 4999
#define PROFILE_TIME HL_NS_PER_SECOND
#define MOST_RUNS 10

void hl_candidate_profile_clear(HlCandidateProfile *profile)
{
    g_clear_pointer(&profile->reading, hl_reading_free);
    g_clear_pointer(&profile->profile, hl_profile_free);
    g_clear_pointer(&profile->focus, g_regex_unref);
    g_clear_pointer(&profile->sink, hl_sink_free);
    if (profile->folder)
        hl_remove_tree(profile->folder);
    g_clear_pointer(&profile->folder, g_free);
}

typedef struct {
    const HlCandidate *candidate;
    int interrupts;
    HlCandidateProfile *into;
} Job;

static gboolean begin(const Job *job, const HlContext *context, GError **error)
{
    HlCandidateProfile *into = job->into;
    const char *focus = job->candidate->runner->focus;
    into->sink = hl_sink_new_holding(context->sink);
    into->context = (HlContext){into->sink, context->settings};
    into->focus = focus ? g_regex_new(focus, 0, 0, NULL) : NULL;
    return (into->folder = g_dir_make_tmp("hotloupe-XXXXXX", error)) != NULL;
}

/* Adds one run to the profile. */
static gboolean record(const Job *job, HlProgram *program, const HlCollector *collector, gpointer state,
                       GError **error)
{
    const HlCandidate *candidate = job->candidate;
    HlCandidateProfile *into = job->into;
    g_autofree char *output = g_strdup_printf("%s/%" G_GUINT64_FORMAT ".loupe", into->folder, hl_now());
    HlRecordResult result;
    program->is_silent = TRUE;
    if (hl_is_interrupted(job->interrupts) || !hl_candidate_prepare(candidate, job->interrupts, error) ||
        !hl_record(collector, state, &(HlRecordOptions){program, .output = output, .is_unlisted = TRUE},
                   &into->context, &result, error))
        return FALSE;
    g_free(result.path);
    /* The recorder has taken the signal, and passed it on. */
    if (result.was_stopped) {
        (void)raise(SIGINT);
        return FALSE;
    }
    if (result.exit_code && !candidate->may_fail)
        return hl_fail(error, HL_ERROR_FAILED, "`%s` failed with status %d while it was recorded",
                       program->command, result.exit_code);
    g_autoptr(HlProfile) profile = hl_recording_read(output, &into->context, error);
    if (!profile || into->profile)
        return profile && hl_profile_merge(into->profile, profile, error);
    into->profile = g_steal_pointer(&profile);
    return TRUE;
}

/* The total of the stacks that reach the user's own code inside the harness. */
static double total_in_benchmark(const HlReading *reading, const char *harness_prefix)
{
    double total = 0;
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        for (guint32 at = leaf->path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
            guint32 function = hl_reading_path(reading, at)->function;
            const char *name = hl_reading_name(reading, function);
            if (g_regex_match(reading->query.focus, name, 0, NULL))
                break;
            if (hl_profile_is_own(reading->profile, function) && !g_str_has_prefix(name, harness_prefix)) {
                total += leaf->value;
                break;
            }
        }
    }
    return total;
}

/* Without debug info, no stack might match the focus, and the benchmark would seem to allocate nothing. */
static gboolean can_find_focus(const HlCandidate *candidate, const HlContext *context)
{
    g_autoptr(HlSink) held = hl_sink_new_holding(context->sink);
    HlContext quiet = {held, context->settings};
    g_autoptr(HlModule) module = hl_elf_module_open(candidate->program->path, &quiet, NULL);
    return module && !hl_module_debug_advice(module);
}

/* Allocations and their bytes; NAN if they cannot be seen. */
static gboolean count(const HlCandidate *candidate, guint iterations, int interrupts,
                      const HlContext *context, double *figures, GError **error)
{
    g_auto(HlCandidateProfile) heap = {0};
    Job job = {candidate, interrupts, &heap};
    g_autoptr(HlProgram) program = candidate->runner->alone(candidate, 0, iterations);
    g_autoptr(HlHeapCollector) collector = hl_heap_collector_new((HlHeapOptions){0});
    if (!begin(&job, context, error) || !record(&job, program, &hl_heap_collector, collector, error))
        return FALSE;
    g_autofree char *gaps = hl_profile_gaps(heap.profile);
    const char *prefix = candidate->runner->harness_prefix;
    const HlHeapMetric metrics[] = {HL_HEAP_ALLOCATIONS, HL_HEAP_BYTES};
    for (guint i = 0; i < G_N_ELEMENTS(metrics); i++) {
        HlQuery query = {HL_FRAMES_ALL, hl_heap_metrics[metrics[i]].name, heap.focus};
        g_autoptr(HlReading) reading = hl_reading_new(heap.profile, &query, error);
        if (!reading)
            return FALSE;
        figures[i] = gaps ? NAN : prefix ? total_in_benchmark(reading, prefix) : reading->total;
    }
    if (heap.focus && !can_find_focus(candidate, context)) {
        figures[0] = figures[1] = NAN;
        hl_warn(context->sink, "heap-not-seen",
                "the allocations of `%s` cannot be told apart from its harness's without debug info\n"
                "build it with -g",
                program->command);
    } else if (isnan(figures[0]))
        hl_warn(context->sink, "heap-not-seen",
                "the allocations of `%s` cannot be counted\n"
                "run it under `hotloupe heap` to see why",
                program->command);
    return TRUE;
}

/* The runtime knows the bytes exactly, and our startup hook writes them down. It does not count objects. */
static gboolean count_managed_bytes(const HlCandidate *candidate, int interrupts, const HlContext *context,
                                    GError **error)
{
    g_auto(HlCandidateProfile) scratch = {.folder = g_dir_make_tmp("hotloupe-XXXXXX", error)};
    if (!scratch.folder)
        return FALSE;
    g_autofree char *path = g_build_filename(scratch.folder, "allocated", NULL);
    g_autoptr(HlProgram) program = hl_program_with(candidate->program, NULL);
    hl_program_set_variable(program, "HOTLOUPE_ALLOCATED", path);
    const char *others = g_environ_getenv(program->environment, "DOTNET_STARTUP_HOOKS");
    g_autofree char *hooks = g_strjoin(":", program->harness, others && *others ? others : NULL, NULL);
    hl_program_set_variable(program, "DOTNET_STARTUP_HOOKS", hooks);
    HlTiming unused;
    if (program->harness && (!hl_candidate_prepare(candidate, interrupts, error) ||
                             !hl_child_run(program, interrupts, candidate->may_fail, &unused, error)))
        return FALSE;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        hl_warn(context->sink, "heap-not-seen",
                "the allocations of `%s` cannot be counted\n"
                "counting needs [Benchmark] methods, or a program that runs on .NET and exits by itself",
                program->command);
        return TRUE;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    candidate->result->allocated = 0;
    for (char **line = lines; *line; line++)
        candidate->result->allocated += g_ascii_strtod(*line, NULL);
    return TRUE;
}

gboolean hl_candidate_count_allocations(const HlCandidate *candidate, int interrupts,
                                        const HlContext *context, GError **error)
{
    /* The harness of C# has counted in the timed rounds. */
    if (candidate->program->assembly)
        return candidate->runner->list || count_managed_bytes(candidate, interrupts, context, error);
    double more[2];
    double fewer[2] = {0};
    gboolean subtracts = candidate->runner->list && !candidate->runner->focus;
    if (!count(candidate, 2, interrupts, context, more, error) ||
        (subtracts && !count(candidate, 1, interrupts, context, fewer, error)))
        return FALSE;
    candidate->result->allocations = more[0] - fewer[0];
    candidate->result->allocated = more[1] - fewer[1];
    return TRUE;
}

gboolean hl_candidate_profile(const HlCandidate *candidate, int interrupts, const HlContext *context,
                              HlCandidateProfile *profile, GError **error)
{
    Job job = {candidate, interrupts, profile};
    HlSamplerOptions sampling = {hl_event_find(NULL, error), FREQUENCY, HL_DEFAULT_STACK_SIZE};
    g_autoptr(HlProgram) program = candidate->runner->alone(candidate, PROFILE_TIME, 0);
    guint runs =
        candidate->runner->list ? 1 : (guint)CLAMP(PROFILE_TIME / candidate->result->wall, 1, MOST_RUNS);
    if (!sampling.event || !begin(&job, context, error))
        return FALSE;
    for (guint i = 0; i < runs; i++) {
        g_autoptr(HlCpuSampler) sampler = hl_cpu_sampler_new(HL_SAMPLER_ANY, &sampling);
        if (!record(&job, program, &hl_cpu_collector, sampler, error))
            return FALSE;
    }
    profile->reading = hl_reading_new(profile->profile, &(HlQuery){.focus = profile->focus}, error);
    return profile->reading != NULL;
}
