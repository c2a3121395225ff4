/* The warnings that follow from a profile's own figures. */
#include "profile/warnings.h"

#include "base/spelling.h"
#include "base/units.h"
#include "module/jit/jit.h"
#include "module/origin.h"
#include "profile/activity.h"
#include "profile/heap.h"
#include "profile/same_code.h"

/* Below this many samples a share is uncertain by more than ten points. */
#define FEW_SAMPLES 100
#define SHORTEST_WAITING_RUN (200 * HL_NS_PER_MS)
#define SIGNAL_STATUS 128 /* plus its number, as a shell reports a signal */
#define NOTABLE_UNNAMED_SHARE 0.2
#define NOTABLE_LOST_SHARE 0.01
#define NOTABLE_TRUNCATED_SHARE 0.01
#define NOTABLE_PROGRAM_SHARE 0.02
#define NOTABLE_LIBRARY_SHARE 0.10

static gboolean is_from_timers(const HlRun *run)
{
    return g_strcmp0(run->event, HL_TIMER_EVENT) == 0;
}

gboolean hl_run_mostly_waited(const HlRun *run, double sampled_time)
{
    double busy = MAX(sampled_time + (double)run->kernel_time, (double)run->cpu_time);
    busy = MAX(busy, (double)run->runnable_time);
    return run->duration > SHORTEST_WAITING_RUN && !run->gaps && busy < (double)run->duration / 2;
}

static const char *advise_on_few_samples(const HlRun *run)
{
    if (run->exit_code > SIGNAL_STATUS)
        return "a signal ended the program, perhaps before it had done its work";
    if (hl_run_mostly_waited(run, (double)run->samples / (double)run->frequency * HL_NS_PER_SECOND))
        return "it spent its time waiting, not computing; `hotloupe wall` shows where";
    if (run->exit_code)
        return "the program failed, perhaps before it had done its work; check its own messages";
    if (run->frequency < 10000 && !is_from_timers(run))
        return "give it more work, run it many times with --repeat 50, or sample faster with -F 10000";
    return "give it more work, or run it many times with --repeat 50";
}

/* Whether the run was long enough, but most of its samples gave their weight to others, as those of very deep
 * stacks do. */
static gboolean was_thinned(const HlReading *reading)
{
    const HlRun *run = &reading->profile->run;
    if (reading->metric->resource != HL_RESOURCE_CPU_TIME)
        return FALSE;
    double periods = reading->unfiltered_total / HL_NS_PER_SECOND * (double)run->frequency;
    return periods >= FEW_SAMPLES && periods > 1.5 * (double)run->samples;
}

static void warn_of_few_samples(const HlReading *reading, HlSink *sink)
{
    const HlRun *run = &reading->profile->run;
    /* With a gap, the run was not short but unseen, and another warning says why. */
    if (!run->frequency || run->samples >= FEW_SAMPLES || run->gaps)
        return;
    if (run->samples == 0)
        hl_warn(sink, "no-samples", "no samples: the run of %s was too short to sample\n%s",
                hl_format_time((double)run->duration).text, advise_on_few_samples(run));
    else if (was_thinned(reading))
        hl_warn(sink, "few-samples",
                "only %s sample%s for %s of CPU time, so the shares are rough: very deep stacks are sampled "
                "less often\ngive it more work, or run it many times with --repeat 50",
                hl_format_count((double)run->samples).text, hl_plural(run->samples),
                hl_format_time(reading->unfiltered_total).text);
    else
        hl_warn(
            sink, "few-samples", "only %s sample%s: the run was too short to give more than rough shares\n%s",
            hl_format_count((double)run->samples).text, hl_plural(run->samples), advise_on_few_samples(run));
}

/* Under a JIT, the executable is only the runtime. */
static gboolean holds_program(const HlModule *module)
{
    g_autofree char *runtime = hl_jit_runtime_of(module);
    return module->is_executable || runtime;
}

/* By the name of a module of the runtime. */
static const char *advise_on_unnamed_code(const HlProfile *profile)
{
    static const struct {
        const char *pattern;
        const char *advice;
    } runtimes[] = {
        {"libjvm.so", "start `java` itself under hotloupe, or give it -XX:+PreserveFramePointer and "
                      "-agentpath: with the path "
                      "of libhotloupe-jit.so; a map that is written at the exit comes too late"},
        {"*node*", "give Node --perf-basic-prof and --interpreted-frames-native-stack"},
        {"libcoreclr.so", "set DOTNET_PerfMapEnabled=1 for the program"},
        {"*python3*", "give Python -X perf, or start `python` itself under hotloupe"},
        {"*mono*", "give Mono --jitmap, or start `mono` itself under hotloupe"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(runtimes); i++)
        for (guint j = 0; j < profile->modules->len; j++)
            if (hl_wildcard_matches(runtimes[i].pattern,
                                    ((const HlModule *)profile->modules->pdata[j])->name))
                return runtimes[i].advice;
    return "have its runtime write a jitdump, or /tmp/perf-PID.map, while it runs";
}

static void warn_of_unnamed_code(const HlReading *reading, const double *values, HlSink *sink)
{
    const HlProfile *profile = reading->profile;
    double unnamed = 0;
    for (guint i = 0; i < profile->modules->len; i++)
        if (strcmp(((const HlModule *)profile->modules->pdata[i])->path, "[generated code]") == 0)
            unnamed += values[i];
    if (unnamed > NOTABLE_UNNAMED_SHARE * reading->total)
        hl_warn(sink, "unnamed-code", "%s of the profile is in generated code that has no names\n%s",
                hl_format_share(unnamed, reading->total).text, advise_on_unnamed_code(profile));
}

/* A library's exported names tell enough, so only its code without a name counts as hidden. The user's own
 * library also hides its lines. */
static void warn_of_library(const HlReading *reading, HlModule *module, double cost, double unnamed,
                            HlSink *sink)
{
    gboolean is_system = hl_is_system_module(module->path);
    /* No package has the debug info of .NET's native libraries, and C#'s own lines do not need it. */
    if (strstr(module->path, "/shared/Microsoft.NETCore.App/"))
        return;
    double hidden = is_system ? unnamed : cost;
    /* Allocations are charged to the user's lines, whatever library makes them. */
    if (reading->metric->resource == HL_RESOURCE_MEMORY || hidden <= NOTABLE_LIBRARY_SHARE * reading->total ||
        !hl_module_debug_advice(module))
        return;
    hl_warn(sink, "no-debug-info", "%s has no debug info, which hides %s of the profile; %s", module->name,
            hl_format_share(hidden, reading->total).text,
            is_system ? "install its debug package" : "build it with -g");
}

static void warn_of_program(const HlReading *reading, HlModule *module, double cost, HlSink *sink)
{
    const GPtrArray *modules = reading->profile->modules;
    /* A program that spends all its time in libraries still lacks its own lines. */
    gboolean is_only_program = TRUE;
    for (guint i = 0; i < modules->len && is_only_program; i++)
        is_only_program = modules->pdata[i] == module || !holds_program(modules->pdata[i]);
    gboolean matters = is_only_program || cost > NOTABLE_PROGRAM_SHARE * reading->total;
    const char *advice = matters ? hl_module_debug_advice(module) : NULL;
    if (advice)
        hl_warn(sink, "no-debug-info", "%s", advice);
}

static void warn_of_modules(const HlReading *reading, HlSink *sink)
{
    const HlProfile *profile = reading->profile;
    g_autofree double *costs = g_new0(double, profile->modules->len);
    g_autofree double *unnamed = g_new0(double, profile->modules->len);
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        const HlLocation *location = hl_profile_stack_location(profile, leaf->stack);
        if (location->module == HL_NO_ID)
            continue;
        costs[location->module] += leaf->value;
        const HlModule *module = profile->modules->pdata[location->module];
        guint32 function = hl_profile_frame(profile, location, 0)->function;
        if (g_str_has_prefix(hl_profile_function(profile, function)->name, module->name))
            unnamed[location->module] += leaf->value;
    }
    warn_of_unnamed_code(reading, costs, sink);
    for (guint i = 0; i < profile->modules->len; i++) {
        HlModule *module = profile->modules->pdata[i];
        if (module->is_executable)
            warn_of_program(reading, module, costs[i], sink);
        else
            warn_of_library(reading, module, costs[i], unnamed[i], sink);
    }
}

void hl_run_warn_of_losses(const HlRun *run, HlSink *sink)
{
    if ((double)run->lost > NOTABLE_LOST_SHARE * (double)(run->samples + run->lost))
        hl_warn(sink, "lost-samples",
                "%s samples were lost, as they came faster than they could be read\nrecord with a lower -F%s",
                hl_format_count((double)run->lost).text,
                is_from_timers(run) ? "" : ", or a smaller --stack-size");
    /* One sample may land anywhere by chance, but one allocation may be all of a heap. */
    double tolerated = run->frequency ? 1 : 0;
    if ((double)run->truncated > MAX(tolerated, NOTABLE_TRUNCATED_SHARE * (double)run->samples))
        hl_warn(sink, "truncated-stacks",
                "%s of the stacks were truncated, and start at [truncated]: self figures are right, but the "
                "totals of outer callers are too low\n"
                "they pass through code without unwind tables, such as a JIT's, or are deeper than the limit",
                hl_format_share((double)run->truncated, (double)run->samples).text);
}

static void warn_of_run(const HlReading *reading, HlSink *sink)
{
    const HlRun *run = &reading->profile->run;
    const HlHeap *heap = reading->profile->heap;
    if (!run->complete)
        hl_warn(sink, "incomplete",
                "this profile is incomplete: it was truncated, or is still being written\n"
                "the figures cover what it holds");
    hl_run_warn_of_losses(run, sink);
    if (heap && heap->flags & HL_HEAP_UNUSED_UNKNOWN &&
        hl_profile_find_metric(reading->profile, hl_heap_metrics[HL_HEAP_UNUSED].name) != HL_NO_ID)
        hl_warn(sink, "unused-unknown",
                "unused bytes are unknown: some blocks that were live at the peak could not be read, or come "
                "from an allocator that is linked into the program\n"
                "let the program exit by itself, without a signal or exec, and use the system's allocator "
                "for this run");
    /* Waits are timed, not sampled, so few samples matter only if the whole run was short. */
    if (!hl_profile_has_waits(reading->profile) || run->duration < FEW_SAMPLES * HL_NS_PER_MS)
        warn_of_few_samples(reading, sink);
}

void hl_reading_warn(const HlReading *reading, const char *name, HlSink *sink)
{
    g_autoptr(HlSink) of_run = hl_sink_new_holding(sink);
    warn_of_run(reading, of_run);
    const HlWarning *warning;
    for (guint i = 0; (warning = hl_sink_warning(of_run, i)); i++)
        hl_warn(sink, warning->kind, "%s%s%s", name ? name : "", name ? ": " : "", warning->text);
    hl_reading_warn_of_same_code(reading, sink);
    if (reading->total > 0)
        warn_of_modules(reading, sink);
    else if (reading->unfiltered_total > 0)
        hl_warn(sink, "no-samples", "no sample passes the filters\nwiden --focus, --thread or --time");
}

void hl_warn_of_unlike_samplers(const HlReading *old, const HlReading *new, HlSink *sink)
{
    const HlRun *old_run = &old->profile->run;
    const HlRun *new_run = &new->profile->run;
    if (old->metric->resource != HL_RESOURCE_CPU_TIME || !old_run->event || !new_run->event ||
        is_from_timers(old_run) == is_from_timers(new_run))
        return;
    hl_warn(sink, "unlike-samplers",
            "the %s profile is from the timer sampler and the other from perf events, and only the timer "
            "counts time in the kernel as the calling function's own\nrecord both with the same --sampler",
            is_from_timers(old_run) ? "old" : "new");
}
