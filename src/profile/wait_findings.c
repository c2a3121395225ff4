/* The rules that make findings of a wall profile. docs/wall.md gives their thresholds. */
#include "profile/findings.h"

#include "base/files.h"
#include "base/units.h"
#include "profile/lanes.h"
#include "profile/wait_names.h"
#include "profile/waits.h"

#define SHORTEST_NOTABLE (20.0 * HL_NS_PER_MS)
#define NOTABLE_LOCK_SHARE 0.05  /* of the run's duration */
#define NOTABLE_PHASE_SHARE 0.20 /* likewise */
#define MOST_LOCKS 3

#define MANY_CALLS 5000
#define MANY_CALLS_PER_SECOND 10000
#define SMALL_CALL 512 /* bytes */

#define STEPS 100
#define MOST_LANES 256

#define TIME(value) hl_format_time((double)(value)).text
#define COUNT(value) hl_format_count((double)(value)).text

static double duration_of(const HlLanes *lanes)
{
    return (double)(lanes->time.end - lanes->time.start);
}

static double share_of_work(const HlWaits *waits, double time)
{
    return time / MAX(1, hl_time_shares_sum(&waits->time) - waits->time.idle);
}

/* "lookup (stall.c:28)" */
static char *name_place(const HlReading *reading, const HlSitePlace *place)
{
    const char *name = hl_reading_name(reading, place->function);
    return place->file && place->line
               ? g_strdup_printf("%s (%s:%u)", name, hl_path_base(place->file), place->line)
               : g_strdup(name);
}

static void add_lock_finding(const HlWaits *waits, const HlWaitRow *row, GArray *findings)
{
    const HlHolding *holding = &row->holding;
    gboolean has_place = holding->value > 0 && holding->stack != HL_NO_ID;
    HlWaitReason reason = holding->activity.reason;
    gboolean holder_waits = has_place && holding->value >= row->value / 2 && holding->activity.is_waiting &&
                            (reason == HL_WAIT_SLEEP || reason == HL_WAIT_IO || reason == HL_WAIT_POLL);
    g_autofree char *lock = row->object ? g_strdup_printf("the lock `%s`", row->object) : g_strdup("a lock");
    g_autofree char *waiter = name_place(waits->reading, &row->place);
    if (holder_waits) {
        const char *deed = reason == HL_WAIT_SLEEP ? "sleeps" : "waits for I/O";
        char *text = g_strdup_printf("it %s here%s while it holds %s, so %s waited for %s\n"
                                     "release the lock before this line: copy what it needs, and then unlock",
                                     deed, holding->is_inferred ? ", probably" : "", lock, waiter,
                                     TIME(holding->value));
        hl_push(findings, HlFinding, "lock-held-while-waiting", holding->place, text,
                share_of_work(waits, row->value));
        return;
    }
    g_autofree char *holder = has_place ? name_place(waits->reading, &holding->place) : NULL;
    char *text = g_strdup_printf("%s thread%s waited here for %s, for %s in all%s%s\n"
                                 "hold the lock for less time: move work out of the locked part, or give "
                                 "each thread or each key a lock of its own",
                                 COUNT(row->threads), hl_plural(row->threads), lock, TIME(row->value),
                                 holder ? "; its holder was most often in " : "", holder ? holder : "");
    hl_push(findings, HlFinding, "contended-lock", row->place, text, share_of_work(waits, row->value));
}

static void find_locks(const HlWaits *waits, const HlLanes *lanes, GArray *findings)
{
    double least = MAX(SHORTEST_NOTABLE, NOTABLE_LOCK_SHARE * duration_of(lanes));
    guint found = 0;
    for (guint i = 0; i < waits->rows->len && found < MOST_LOCKS; i++) {
        const HlWaitRow *row = hl_at(waits->rows, HlWaitRow, i);
        if (row->activity.reason == HL_WAIT_LOCK && !row->activity.is_idle && row->value >= least) {
            add_lock_finding(waits, row, findings);
            found++;
        }
    }
}

/* Which samples to consider. Zeros take all that are not idle. */
typedef struct {
    HlRange time;
    guint name_flags;      /* HlWaitNameFlag, of a library frame below the user's line */
    gboolean is_on_a_core; /* or ready for one */
} Choice;

/* .NET's runtime writes the log of its JIT, which hotloupe asks for, in small pieces. The program's own reads
 * and writes go through another library. */
static gboolean is_called_by_dotnet_runtime(const HlReading *reading, guint32 path)
{
    const HlProfile *profile = reading->profile;
    const HlModule *callee = hl_profile_function_module(profile, hl_reading_path(reading, path)->function);
    for (; path != HL_NO_ID; path = hl_reading_path(reading, path)->parent) {
        const HlModule *module =
            hl_profile_function_module(profile, hl_reading_path(reading, path)->function);
        if (module != callee)
            return module && strcmp(module->name, "libcoreclr.so") == 0;
    }
    return FALSE;
}

static gboolean calls_library(const HlReading *reading, guint32 path, const HlWaitName *names, guint flags)
{
    for (; path != HL_NO_ID; path = hl_reading_path(reading, path)->parent) {
        HlWaitName name = names[hl_reading_path(reading, path)->function];
        if (name.is_users || name.flags & flags)
            return !name.is_users && !is_called_by_dotnet_runtime(reading, path);
    }
    return FALSE;
}

/* The line with the most time among the chosen samples. Gives that time, which is 0 if there is none. */
static double find_costliest_line(const HlReading *reading, Choice choice, HlSitePlace *costliest)
{
    const HlProfile *profile = reading->profile;
    g_autofree HlWaitName *names = g_new(HlWaitName, reading->names->len);
    for (guint32 i = 0; choice.name_flags && i < reading->names->len; i++)
        names[i] = hl_wait_name(profile, i);
    g_auto(HlSiteIds) ids = {0};
    g_autoptr(GArray) times = hl_array_new(double);
    double most = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        HlActivity activity = hl_profile_activity(profile, i);
        guint32 path = reading->path_of_stack[hl_at(profile->samples, HlSample, i)->stack];
        double time = choice.time.end ? hl_reading_sample_value_in(reading, i, choice.time)
                                      : hl_reading_sample_value(reading, i);
        gboolean is_blocked = activity.is_waiting && activity.reason != HL_WAIT_SCHEDULER;
        if (time <= 0 || activity.is_idle || (choice.is_on_a_core && is_blocked))
            continue;
        if (choice.name_flags && !calls_library(reading, path, names, choice.name_flags))
            continue;
        HlSitePlace place = hl_site_of_path(reading, path);
        guint32 id = hl_site_id(&ids, &place);
        if (id == times->len)
            g_array_set_size(times, id + 1);
        double *sum = hl_at(times, double, id);
        *sum += time;
        if (*sum > most) {
            most = *sum;
            *costliest = place;
        }
    }
    return most;
}

static const char *buffering_advice(HlLanguage language, gboolean writes)
{
    if (language == HL_LANGUAGE_RUST)
        return writes ? "wrap the file, the socket or stdout in a BufWriter"
                      : "wrap the reader in a BufReader";
    if (language == HL_LANGUAGE_CSHARP)
        return writes ? "write through a BufferedStream, or a StreamWriter without AutoFlush"
                      : "read through a BufferedStream";
    if (language == HL_LANGUAGE_CXX && writes)
        return "collect the output in a buffer; end lines with '\\n' and not std::endl, which flushes";
    return writes ? "collect the output in a buffer, as fwrite does, and do not flush after each piece"
                  : "read large blocks into a buffer, as fread does, and take the pieces from there";
}

/* The kernel counts the calls of the whole run, so filters rule this finding out. */
static void find_small_calls(const HlWaits *waits, gboolean writes, GArray *findings)
{
    const HlReading *reading = waits->reading;
    const HlRun *run = &reading->profile->run;
    double calls = (double)(writes ? run->write_calls : run->read_calls);
    double bytes = (double)(writes ? run->write_bytes : run->read_bytes);
    double seconds = (double)run->duration / HL_NS_PER_SECOND;
    if (calls < MANY_CALLS || calls < MANY_CALLS_PER_SECOND * seconds || bytes > SMALL_CALL * calls ||
        reading->total != reading->unfiltered_total)
        return;
    HlSitePlace place = {0};
    double time =
        find_costliest_line(reading, (Choice){.name_flags = writes ? HL_NAME_WRITE : HL_NAME_READ}, &place);
    if (time == 0)
        return;
    char *text = g_strdup_printf(
        "the program made %s %s of %s on average, and this line spent %s in them\n%s", COUNT(calls),
        writes ? "writes" : "reads", hl_format_bytes(bytes / calls).text, TIME(time),
        buffering_advice(hl_profile_function(reading->profile, place.function)->language, writes));
    hl_push(findings, HlFinding, writes ? "small-writes" : "small-reads", place, text,
            share_of_work(waits, time));
}

/* One step of the timeline, in numbers of threads. */
typedef struct {
    double runnable; /* running or ready */
    double ready;
    double waiting; /* for another thread or for work */
    double busiest; /* how runnable the busiest lane is */
} Load;

static Load load_at(const HlLanes *lanes, guint step)
{
    Load load = {0};
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const float *values = hl_at(lanes->lanes, HlThreadLane, i)->cells[step].values;
        double runnable = (values[HL_SHADE_RUNNING] + values[HL_WAIT_SCHEDULER]) / lanes->full;
        load.runnable += runnable;
        load.busiest = MAX(load.busiest, runnable);
        load.ready += values[HL_WAIT_SCHEDULER] / lanes->full;
        load.waiting +=
            (values[HL_SHADE_IDLE] + values[HL_WAIT_CONDITION] + values[HL_WAIT_THREAD]) / lanes->full;
    }
    return load;
}

static gboolean is_serial(Load load)
{
    return load.busiest > 0.7 && load.runnable < 1.3 && load.waiting > 0.7;
}

static void find_serial_phase(const HlWaits *waits, const HlLanes *lanes, const Load *loads, GArray *findings)
{
    guint longest = 0;
    guint end = 0;
    double most_runnable = 0;
    for (guint step = 0, length = 0; step < lanes->steps; step++) {
        length = is_serial(loads[step]) ? length + 1 : 0;
        if (length > longest) {
            longest = length;
            end = step + 1;
        }
        most_runnable = MAX(most_runnable, loads[step].runnable);
    }
    /* A program that never runs two threads at once is serial by design. */
    if (longest < NOTABLE_PHASE_SHARE * lanes->steps || most_runnable < 1.7 ||
        waits->reading->profile->run.cores < 2)
        return;
    HlRange phase = {hl_lanes_step_time(lanes, end - longest).start, hl_lanes_step_time(lanes, end - 1).end};
    HlSitePlace place = {0};
    if (find_costliest_line(waits->reading, (Choice){phase, .is_on_a_core = TRUE}, &place) < SHORTEST_NOTABLE)
        return;
    char *text = g_strdup_printf(
        "from %s to %s, which is %s of the run, one thread worked, mostly here, while %.0f waited\n"
        "divide this work among the threads, or overlap it with theirs",
        TIME(phase.start), TIME(phase.end), hl_format_share(longest, lanes->steps).text,
        loads[end - 1 - longest / 2].waiting);
    hl_push(findings, HlFinding, "serial-phase", place, text, (double)longest / lanes->steps);
}

static void find_too_many_threads(const HlWaits *waits, const HlLanes *lanes, const Load *loads,
                                  GArray *findings)
{
    double cores = (double)waits->reading->profile->run.cores;
    guint crowded = 0;
    Load sum = {0};
    for (guint step = 0; step < lanes->steps; step++) {
        if (loads[step].runnable < MAX(cores + 0.7, 1.25 * cores))
            continue;
        crowded++;
        sum.runnable += loads[step].runnable;
        sum.ready += loads[step].ready;
    }
    HlSitePlace place = {0};
    if (cores == 0 || crowded < NOTABLE_PHASE_SHARE * lanes->steps ||
        sum.ready * lanes->full < SHORTEST_NOTABLE ||
        find_costliest_line(waits->reading, (Choice){.is_on_a_core = TRUE}, &place) == 0)
        return;
    char *text = g_strdup_printf(
        "for %s of the run, about %.0f threads were ready for %.0f core%s, and they queued for %s\n"
        "start no more busy threads than there are cores, for example by giving the work to a pool",
        hl_format_share(crowded, lanes->steps).text, sum.runnable / crowded, cores, hl_plural((guint64)cores),
        TIME(sum.ready * lanes->full));
    hl_push(findings, HlFinding, "too-many-threads", place, text,
            share_of_work(waits, sum.ready * lanes->full));
}

void hl_find_waits(const HlReading *reading, GArray *findings)
{
    g_autoptr(HlWaits) waits = hl_waits_new(reading);
    g_autoptr(HlLanes) lanes = waits ? hl_lanes_new(reading, HL_BY_THREAD, STEPS, MOST_LANES, NULL) : NULL;
    if (!lanes)
        return;
    Load loads[STEPS];
    for (guint step = 0; step < STEPS; step++)
        loads[step] = load_at(lanes, step);
    find_locks(waits, lanes, findings);
    find_small_calls(waits, FALSE, findings);
    find_small_calls(waits, TRUE, findings);
    find_serial_phase(waits, lanes, loads, findings);
    find_too_many_threads(waits, lanes, loads, findings);
}
