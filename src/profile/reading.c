/* Applies a query: filters the samples, and turns each stack into a path of frames. A stack's path is its
 * parent's path and some more, so each node of the stack tree is read once. */
#include "profile/reading.h"

#include "base/spelling.h"
#include "module/spellings.h"
#include "profile/activity.h"
#include "profile/calls.h"
#include "profile/heap.h"
#include "profile/same_code.h"

enum { IN_FOCUS = 1, HIDDEN = 2, TRACED = 4 };

/* What is known of a node of the stack tree. There may be millions, so this is one byte. */
typedef struct {
    bool is_needed : 1; /* it is a leaf that passes the filters, or lies on the way to one */
    /* These two describe the frames from the root down to here. */
    bool is_in_focus : 1;
    bool has_own_path : 1; /* with HL_FRAMES_OWN: one of them is the user's, so no other frame counts */
} NodeState;

static gboolean thread_matches(const HlThread *thread, const char *wanted)
{
    guint64 id;
    if (g_ascii_string_to_unsigned(wanted, 10, 0, G_MAXUINT32, &id, NULL))
        return thread->tid == id;
    /* The kernel keeps 15 bytes of a name. */
    return thread->name && (hl_wildcard_matches(wanted, thread->name) ||
                            (strlen(thread->name) == 15 && g_str_has_prefix(wanted, thread->name)));
}

static gboolean choose_threads(HlReading *reading, GError **error)
{
    const char *wanted = reading->query.thread;
    GArray *threads = reading->profile->threads;
    if (!wanted)
        return TRUE;
    if (threads->len == 0)
        return hl_fail(error, HL_ERROR_FAILED,
                       "this profile does not tell threads apart, so --thread cannot apply");
    reading->thread_passes = g_new(guint8, threads->len);
    gboolean found = FALSE;
    for (guint i = 0; i < threads->len; i++)
        found |= reading->thread_passes[i] = (guint8)thread_matches(hl_at(threads, HlThread, i), wanted);
    return found ||
           hl_fail(error, HL_ERROR_NOT_FOUND,
                   "no thread has the id or name '%s'\n`hotloupe report --by thread` lists them", wanted);
}

static gboolean choose_metric(HlReading *reading, GError **error)
{
    GArray *metrics = reading->profile->metrics;
    guint32 id = reading->query.metric ? hl_profile_find_metric(reading->profile, reading->query.metric) : 0;
    if (id < metrics->len && !hl_heap_check_known(reading->profile, hl_at(metrics, HlMetric, id), error))
        return FALSE;
    if (id < metrics->len) {
        reading->metric = hl_at(metrics, HlMetric, id);
        reading->values = hl_profile_values(reading->profile, id);
        return TRUE;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < metrics->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", hl_at(metrics, HlMetric, i)->name);
    return hl_fail(error, HL_ERROR_NOT_FOUND, "this profile has no metric '%s'\nit has: %s",
                   reading->query.metric, names->str);
}

static const HlRange all_time = {0, G_MAXUINT64};

/* How much of a sample's value belongs to `time`, from 0 to 1. */
static double share_in(const HlReading *reading, guint index, HlRange time)
{
    guint64 start = hl_at(reading->profile->samples, HlSample, index)->time;
    guint64 duration = reading->metric->accrues ? hl_profile_interval(reading->profile, index).duration : 0;
    if (duration == 0)
        return hl_range_has(time, start);
    guint64 from = MAX(start, time.start);
    guint64 to = MIN(start + MIN(duration, G_MAXUINT64 - start), time.end);
    return from < to ? (double)(to - from) / (double)duration : 0;
}

static gboolean is_left_out_as_idle(const HlReading *reading, guint index)
{
    return !reading->query.has_idle && hl_profile_activity(reading->profile, index).is_idle;
}

/* If not, filtered_value gives each sample's whole value for all time. */
static gboolean may_filter_samples(const HlReading *reading)
{
    return reading->thread_passes || reading->query.has_time || reading->profile->activities->len > 0;
}

static double filtered_value(const HlReading *reading, guint index, HlRange time)
{
    const HlSample *sample = hl_at(reading->profile->samples, HlSample, index);
    if (reading->thread_passes && (sample->thread == HL_NO_ID || !reading->thread_passes[sample->thread]))
        return 0;
    if (is_left_out_as_idle(reading, index))
        return 0;
    if (reading->query.has_time)
        time = (HlRange){MAX(time.start, reading->query.time.start), MIN(time.end, reading->query.time.end)};
    gboolean is_clipped = time.start != all_time.start || time.end != all_time.end;
    return is_clipped ? reading->values[index] * share_in(reading, index, time) : reading->values[index];
}

double hl_reading_sample_value_in(const HlReading *reading, guint sample, HlRange time)
{
    guint32 stack = hl_at(reading->profile->samples, HlSample, sample)->stack;
    return reading->path_of_stack[stack] == HL_NO_ID ? 0 : filtered_value(reading, sample, time);
}

double hl_reading_sample_value(const HlReading *reading, guint sample)
{
    return hl_reading_sample_value_in(reading, sample, all_time);
}

double hl_reading_sample_weight(const HlReading *reading)
{
    const HlMetric *metric = reading->metric;
    guint64 samples = reading->profile->run.samples;
    if (metric->is_exact)
        return 0;
    if (metric->sample_weight > 0)
        return metric->sample_weight;
    return samples ? reading->unfiltered_total / (double)samples : 0;
}

static gboolean function_matches(const HlReading *reading, guint32 function, const GRegex *regex)
{
    g_autofree char *name = g_utf8_make_valid(hl_reading_name(reading, function), -1);
    return g_regex_match(regex, name, 0, NULL) ||
           hl_function_spelling_matches(hl_profile_function(reading->profile, function), regex);
}

static guint8 *mark_functions(const HlReading *reading)
{
    const HlQuery *query = &reading->query;
    guint8 *marks = g_new0(guint8, reading->profile->functions->len);
    for (guint32 i = 0; i < reading->profile->functions->len && (query->focus || query->hide); i++) {
        if (query->focus && function_matches(reading, i, query->focus))
            marks[i] |= IN_FOCUS;
        if (query->hide && function_matches(reading, i, query->hide))
            marks[i] |= HIDDEN;
    }
    const HlTrace *trace = reading->profile->trace;
    for (guint i = 0; trace && i < trace->functions->len; i++)
        marks[hl_traced_function_id(reading->profile, hl_at(trace->functions, HlTracedFunction, i))] |=
            TRACED;
    return marks;
}

/* Puts `node` in the place of an outer call of its function, if there is one. */
static void fold_recursion(const HlReading *reading, HlPathNode *node)
{
    for (guint32 at = node->parent; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        const HlPathNode *outer = hl_reading_path(reading, at);
        if (outer->function == node->function && outer->is_closure == node->is_closure) {
            node->parent = outer->parent;
            node->is_inlined = outer->is_inlined;
            return;
        }
    }
}

/* In a trace a closure has calls of its own, and so stays itself. */
static guint32 extend(HlReading *reading, guint32 parent, const HlProfileFrame *frame, gboolean is_inlined)
{
    HlPathNode node = {frame->file, frame->line, frame->function, parent, (guint8)is_inlined};
    const HlFunction *function = hl_profile_function(reading->profile, frame->function);
    gboolean folds =
        function->closure_depth > 0 && reading->query.frames <= HL_FRAMES_OWN && !reading->profile->trace;
    for (guint32 at = folds ? parent : HL_NO_ID; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        const HlPathNode *outer = hl_reading_path(reading, at);
        if (hl_function_encloses(hl_profile_function(reading->profile, outer->function), function)) {
            reading->counts_as[frame->function] = node.function = outer->function;
            node.is_inlined = outer->is_inlined;
            node.is_closure = TRUE;
            break;
        }
    }
    if (reading->query.folds_recursion)
        fold_recursion(reading, &node);
    g_array_append_val(reading->paths, node);
    return reading->paths->len - 1;
}

static guint32 extend_from_site(HlReading *reading, guint32 parent, guint32 frame_id, gboolean is_inlined)
{
    const HlProfileFrame *frame = hl_at(reading->profile->frames, HlProfileFrame, frame_id);
    if (hl_profile_is_own(reading->profile, frame->function))
        parent = HL_NO_ID;
    guint32 path = hl_id_map_intern(&reading->path_ids, hl_id_pair(parent, frame_id), reading->paths->len);
    return path < reading->paths->len ? path : extend(reading, parent, frame, is_inlined);
}

/* Extends `path`, which is that of the node's parent, by the frames of the node's location. */
static guint32 read_location(HlReading *reading, guint32 path, const HlLocation *location,
                             const guint8 *marks, NodeState *state)
{
    HlFrameMode mode = reading->query.frames;
    for (guint depth = location->frame_count; depth-- > 0;) {
        const HlProfileFrame *frame = hl_profile_frame(reading->profile, location, depth);
        gboolean is_inlined = depth + 1 < location->frame_count;
        gboolean is_own = hl_profile_is_own(reading->profile, frame->function);
        if (marks[frame->function] & IN_FOCUS)
            state->is_in_focus = TRUE;
        if (marks[frame->function] & HIDDEN)
            continue;
        gboolean is_of_interest = is_own || marks[frame->function] & TRACED;
        gboolean is_shown =
            !is_inlined || mode == HL_FRAMES_ALL || (mode == HL_FRAMES_SOURCE && is_of_interest);
        if (reading->query.begins_at_site) {
            path = extend_from_site(reading, path, location->first_frame + depth, is_inlined);
        } else if (mode == HL_FRAMES_OWN && is_own) {
            path = extend(reading, state->has_own_path ? path : HL_NO_ID, frame, is_inlined);
            state->has_own_path = TRUE;
        } else if (is_shown && !state->has_own_path) {
            path = extend(reading, path, frame, is_inlined);
        }
    }
    return path;
}

/* Adds to the stack's leaf, which it makes if need be. Meanwhile `path_of_stack` has the index of each leaf.
 */
static inline void add_to_leaf(HlReading *reading, guint32 stack, double value)
{
    guint32 *leaf = &reading->path_of_stack[stack];
    if (G_UNLIKELY(*leaf == HL_NO_ID))
        *leaf = hl_push(reading->leaves, HlLeaf, 0, stack)->len - 1;
    hl_at(reading->leaves, HlLeaf, *leaf)->value += value;
}

static void sum_all_samples(HlReading *reading)
{
    const HlSample *samples = hl_at(reading->profile->samples, HlSample, 0);
    const double *values = reading->values;
    double total = 0;
    for (guint i = 0, count = reading->profile->samples->len; i < count; i++) {
        total += values[i];
        if (values[i] != 0)
            add_to_leaf(reading, samples[i].stack, values[i]);
    }
    reading->unfiltered_total = total;
}

static void sum_filtered_samples(HlReading *reading)
{
    GArray *samples = reading->profile->samples;
    for (guint i = 0; i < samples->len; i++) {
        double value = reading->values[i];
        if (is_left_out_as_idle(reading, i)) {
            reading->idle_total += value;
        } else if (value != 0) {
            reading->unfiltered_total += value;
            add_to_leaf(reading, hl_at(samples, HlSample, i)->stack, filtered_value(reading, i, all_time));
        }
    }
}

static void clear_paths(HlReading *reading)
{
    for (guint32 stack = 0, count = reading->profile->stacks->len; stack < count; stack++)
        reading->path_of_stack[stack] = HL_NO_ID;
}

/* Makes a leaf, as yet without a path, of each stack that has a sample with a value. The leaves are in the
 * order of their stacks. */
static void make_leaves(HlReading *reading)
{
    clear_paths(reading);
    if (may_filter_samples(reading))
        sum_filtered_samples(reading);
    else
        sum_all_samples(reading);
    g_autoptr(GArray) unordered = reading->leaves;
    reading->leaves = hl_array_new_to_fill(sizeof(HlLeaf), unordered->len);
    for (guint32 stack = 0; stack < reading->profile->stacks->len; stack++)
        if (reading->path_of_stack[stack] != HL_NO_ID)
            g_array_append_vals(reading->leaves, hl_at(unordered, HlLeaf, reading->path_of_stack[stack]), 1);
}

static void mark_needed(const HlReading *reading, NodeState *states)
{
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        states[leaf->stack].is_needed = leaf->value != 0;
    }
    GArray *stacks = reading->profile->stacks;
    for (guint32 stack = stacks->len; stack-- > 0;) {
        guint32 parent = hl_at(stacks, HlStackNode, stack)->parent;
        if (parent != HL_NO_ID && states[stack].is_needed)
            states[parent].is_needed = TRUE;
    }
}

/* Gives every needed node its path, in `path_of_stack`. */
static void read_stacks(HlReading *reading, NodeState *states)
{
    const HlProfile *profile = reading->profile;
    g_autofree guint8 *marks = mark_functions(reading);
    for (guint32 stack = 0; stack < profile->stacks->len; stack++) {
        NodeState *state = &states[stack];
        if (!state->is_needed)
            continue;
        guint32 parent = hl_at(profile->stacks, HlStackNode, stack)->parent;
        gboolean is_root = parent == HL_NO_ID;
        state->is_in_focus = is_root ? !reading->query.focus : states[parent].is_in_focus;
        state->has_own_path = !is_root && states[parent].has_own_path;
        guint32 outer_path = is_root ? HL_NO_ID : reading->path_of_stack[parent];
        reading->path_of_stack[stack] =
            read_location(reading, outer_path, hl_profile_stack_location(profile, stack), marks, state);
    }
}

/* Drops the leaves that the filters left nothing of, and leaves a path only to the stacks of the others. */
static void settle_leaves(HlReading *reading, const NodeState *states, const HlProfileFrame *all_hidden)
{
    guint kept = 0;
    for (guint i = 0; i < reading->leaves->len; i++) {
        HlLeaf leaf = *hl_at(reading->leaves, HlLeaf, i);
        if (leaf.value == 0 || !states[leaf.stack].is_in_focus)
            continue;
        leaf.path = reading->path_of_stack[leaf.stack];
        if (leaf.path == HL_NO_ID)
            leaf.path = extend(reading, HL_NO_ID, all_hidden, FALSE);
        *hl_at(reading->leaves, HlLeaf, kept++) = leaf;
        reading->total += leaf.value;
    }
    g_array_set_size(reading->leaves, kept);
    clear_paths(reading);
    for (guint i = 0; i < kept; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        reading->path_of_stack[leaf->stack] = leaf->path;
    }
}

static GPtrArray *name_functions(const HlProfile *profile)
{
    g_autoptr(GHashTable) signatures = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) overloaded = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 i = 0; i < profile->functions->len; i++) {
        const HlFunction *function = hl_profile_function(profile, i);
        const char *seen = g_hash_table_lookup(signatures, function->name);
        if (function->signature && !seen)
            g_hash_table_insert(signatures, (gpointer)function->name, (gpointer)function->signature);
        else if (function->signature && strcmp(seen, function->signature) != 0)
            g_hash_table_add(overloaded, (gpointer)function->name);
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint32 i = 0; i < profile->functions->len; i++) {
        const HlFunction *function = hl_profile_function(profile, i);
        g_ptr_array_add(
            names, g_strconcat(function->name,
                               g_hash_table_contains(overloaded, function->name) ? function->signature : NULL,
                               NULL));
    }
    return names;
}

HlReading *hl_reading_new(HlProfile *profile, const HlQuery *query, GError **error)
{
    static const HlFunction hidden = {.name = "[hidden]", .instance = "[hidden]"};
    HlProfileFrame all_hidden = {.function = hl_profile_intern_function(profile, &hidden, HL_NO_ID)};
    hl_profile_find_activities(profile);
    g_autoptr(HlReading) reading = g_new(HlReading, 1);
    *reading = (HlReading){.profile = profile,
                           .query = *query,
                           .paths = hl_array_new(HlPathNode),
                           .leaves = hl_array_new(HlLeaf),
                           .path_of_stack = g_new(guint32, profile->stacks->len),
                           .counts_as = g_new(guint32, profile->functions->len),
                           .names = name_functions(profile),
                           .same_code = hl_same_code_new(profile)};
    for (guint i = 0; i < profile->functions->len; i++)
        reading->counts_as[i] = HL_NO_ID;
    if (!choose_metric(reading, error) || !choose_threads(reading, error))
        return NULL;
    if (query->has_time && !profile->run.has_times) {
        hl_fail(error, HL_ERROR_FAILED, "the samples of this profile have no times, so --time cannot apply");
        return NULL;
    }
    g_autofree NodeState *states = g_new0(NodeState, profile->stacks->len);
    make_leaves(reading);
    mark_needed(reading, states);
    read_stacks(reading, states);
    settle_leaves(reading, states, &all_hidden);
    return g_steal_pointer(&reading);
}

void hl_reading_free(HlReading *reading)
{
    hl_same_code_free(reading->same_code);
    g_ptr_array_unref(reading->names);
    hl_id_map_clear(&reading->path_ids);
    g_free(reading->thread_passes);
    g_free(reading->counts_as);
    g_free(reading->path_of_stack);
    g_array_unref(reading->leaves);
    g_array_unref(reading->paths);
    g_free(reading);
}

void hl_reading_calls(const HlReading *reading, guint32 path, GArray *calls)
{
    guint count = 0;
    const HlPathNode *innermost = NULL;
    for (guint32 at = path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        const HlPathNode *node = hl_reading_path(reading, at);
        innermost = innermost ? innermost : node;
        if (!node->is_closure || hl_reading_path(reading, node->parent)->function != node->function) {
            if (count == calls->len)
                g_array_set_size(calls, count + 1);
            HlPathNode *call = hl_at(calls, HlPathNode, count++);
            *call = *node;
            call->file = innermost->file;
            call->line = innermost->line;
            innermost = NULL;
        }
    }
    g_array_set_size(calls, count);
}
