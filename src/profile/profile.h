/* A Profile is what a recorder or a reader found out about a run: samples, each with an interned stack, a
 * thread, a time and one value for each metric. A sample may also be an interval, such as a wait or a call.
 *
 * Ids are indexes into the arrays, which only grow. Read the arrays freely; add through the functions. */
#pragma once

#include "module/module.h"
#include "profile/metric.h"
#include "profile/stack_index.h"

typedef struct {
    HlFunction function;
    guint32 module; /* where it was first seen, or HL_NO_ID */
    guint32 id;
} HlProfileFunction;

typedef struct {
    const char *file;
    guint32 line;
    guint32 function;
} HlProfileFrame;

/* A place in code: an address in a module, or only frames with names. */
typedef struct {
    guint64 address; /* inside the instruction; of a caller, inside its call */
    guint32 module;  /* or HL_NO_ID */
    guint32 first_frame;
    guint32 frame_count; /* innermost first; 0 until it is resolved */
} HlLocation;

typedef struct {
    guint32 pid;
    guint32 tid;
    const char *name;
    const char *process;
} HlThread;

typedef struct {
    guint64 time; /* nanoseconds from the start, if the profile has times */
    guint32 stack;
    guint32 thread; /* or HL_NO_ID */
} HlSample;

/* What a thread was doing during an interval. These values are stored in recordings. */
typedef enum {
    HL_THREAD_UNKNOWN,
    HL_THREAD_RUNNING,
    HL_THREAD_READY, /* it could have run, but had no core */
    HL_THREAD_WAITING,
    HL_THREAD_STATES,
} HlThreadState;

/* The extent of a sample, from its time on. Zeros make it an instant. */
typedef struct {
    guint64 duration;
    HlThreadState state;
    guint32
        wait; /* of a thread that was not running: what it waited for, as an id in the profile's `waits` */
} HlInterval;

/* These values are stored in recordings. */
typedef enum {
    HL_WAIT_OTHER,
    HL_WAIT_SLEEP,
    HL_WAIT_LOCK,
    HL_WAIT_CONDITION,
    HL_WAIT_IO,
    HL_WAIT_POLL,
    HL_WAIT_THREAD,
    HL_WAIT_CHILD,
    HL_WAIT_SCHEDULER,
    /* A recorder cannot tell a lock from a condition or a join. activity.h does, from the names on the stack.
     */
    HL_WAIT_FUTEX,
    HL_WAIT_REASONS,
} HlWaitReason;

/* What was waited for. Zeros, which always have the id 0, say that nothing is known. */
typedef struct {
    HlWaitReason reason;
    const char *object; /* a file, a pipe, a peer's address or a lock's variable; or NULL */
    guint32 holder; /* the thread id of a lock's holder or of a thread that is joined, as the kernel has it;
                       or 0 */
    gboolean is_output; /* of I/O: it waited to write or to sync, not for input */
} HlWait;

/* What an interval means to the user; see activity.h. Zeros say that the thread ran. */
typedef struct {
    guint8 is_waiting; /* or ready */
    guint8 reason;     /* HlWaitReason, but never HL_WAIT_FUTEX */
    guint8 is_idle;
} HlActivity;

#define HL_TIMER_EVENT "timer" /* the event of a run whose samples were taken inside the program */

/* What is known of the run as a whole; zero or NULL where nothing is. */
typedef struct {
    const char *kind;    /* "cpu", "heap", "wall", "trace" */
    const char *command; /* as it would be typed */
    const char *event;
    guint64 frequency;
    guint64 started;     /* nanoseconds since 1970 */
    guint64 duration;    /* wall time */
    guint64 kernel_time; /* CPU time that was not sampled */
    guint64 samples;     /* events seen; there may be fewer HlSample, if they were summed */
    guint64 lost;
    guint64 truncated;
    guint64 has_times;
    guint64 complete;        /* the recorder reached the end of the run */
    guint64 gaps;            /* HlGap; ask completeness.h */
    guint64 cpu_time;        /* by the kernel's count, as far as it was to be sampled */
    guint64 unseen_time;     /* the part of that which the samples lack, if it is notable */
    guint64 resident_memory; /* anonymous, of the process with the most that its heap does not explain */
    guint64 unseen_memory;   /* that part of it */
    guint64 cores;           /* that the program could run on */
    guint64 read_calls;      /* system calls, and the bytes that they moved */
    guint64 read_bytes;
    guint64 write_calls;
    guint64 write_bytes;
    guint64 exit_code;     /* of a program that ended by itself, as a shell would report it */
    guint64 runnable_time; /* about how much of the duration a thread ran, or was ready to */
} HlRun;

typedef struct HlHeap HlHeap;
typedef struct HlTrace HlTrace;

typedef struct {
    HlRun run;
    HlHeap *heap;               /* NULL unless allocations were recorded; see heap.h */
    HlTrace *trace;             /* NULL unless calls were recorded; see trace.h */
    GArray *metrics;            /* HlMetric; the first is the default */
    GPtrArray *values;          /* for each metric, an array with a double for each sample */
    GPtrArray *modules;         /* HlModule */
    GPtrArray *functions;       /* HlProfileFunction */
    GArray *frames;             /* HlProfileFrame */
    GArray *locations;          /* HlLocation */
    GArray *stacks;             /* HlStackNode */
    GArray *threads;            /* HlThread */
    GArray *samples;            /* HlSample */
    GArray *intervals;          /* HlInterval, by sample; the samples past its end are instants */
    GArray *waits;              /* HlWait */
    GArray *activities;         /* HlActivity, by interval, from the first Reading on */
    HlOrigin own_origin;        /* functions from this origin up are the user's */
    guint first_changed_thread; /* for whoever writes the profile out as it grows */

    GStringChunk *strings;
    GHashTable *function_ids;
    GArray *location_ids; /* HlIdMap by address, for each module */
    HlIdMap named_location_ids;
    HlStackIndex stack_index;
    guint value_capacity; /* of each array in `values` */
    GHashTable *wait_ids;
} HlProfile;

HlProfile *hl_profile_new(const char *kind);
void hl_profile_free(HlProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProfile, hl_profile_free)

/* Copies `metric`. Samples that are already there get 0 for it. */
guint32 hl_profile_add_metric(HlProfile *profile, HlMetric metric);

/* Makes it the first, and so the default. */
void hl_profile_prefer_metric(HlProfile *profile, guint32 metric);

double hl_profile_total(const HlProfile *profile, guint32 metric);

/* HL_NO_ID if there is none of that name. */
guint32 hl_profile_find_metric(const HlProfile *profile, const char *name);

/* Takes a reference. */
guint32 hl_profile_add_module(HlProfile *profile, HlModule *module);

guint32 hl_profile_add_thread(HlProfile *profile, HlThread thread);
void hl_profile_rename_thread(HlProfile *profile, guint32 thread, const char *name);

guint32 hl_profile_intern_function(HlProfile *profile, const HlFunction *function, guint32 module);

/* It has no frames until hl_profile_set_frames or hl_profile_resolve. */
guint32 hl_profile_intern_location(HlProfile *profile, guint32 module, guint64 address);

/* A location that is only a name, such as "[truncated]". */
guint32 hl_profile_intern_name(HlProfile *profile, const char *name);

/* Always a new location, without frames. */
guint32 hl_profile_add_location(HlProfile *profile, guint32 module, guint64 address);

/* `frames` holds HlFrame, innermost first. */
void hl_profile_set_frames(HlProfile *profile, guint32 location, GArray *frames);

/* Asks the modules for the frames of all locations that have none. */
void hl_profile_resolve(HlProfile *profile);

guint32 hl_profile_intern_stack(HlProfile *profile, guint32 parent, guint32 location);

/* `values` has one for each metric. */
void hl_profile_add_sample(HlProfile *profile, HlSample sample, const double *values);

/* Adds `count` samples of zeros, to be filled in, and gives the first. */
HlSample *hl_profile_add_blank_samples(HlProfile *profile, guint count);

guint32 hl_profile_intern_wait(HlProfile *profile, HlWait wait);

/* Makes the last sample an interval. */
void hl_profile_set_interval(HlProfile *profile, HlInterval interval);

void hl_profile_drop_samples(HlProfile *profile);

/* Likewise, but hands over `samples` and `values`. */
void hl_profile_steal_samples(HlProfile *profile, GArray **samples, GPtrArray **values);

/* Moves the samples into a new profile, unresolved and without threads. `profile` keeps only its locations,
 * so that it does not grow with time: every id of a stack or a thread is void afterwards. */
HlProfile *hl_profile_take_window(HlProfile *profile);

/* Adds all of `other`. Metrics are matched by name. */
gboolean hl_profile_merge(HlProfile *profile, const HlProfile *other, GError **error);

static inline const HlMetric *hl_profile_metric(const HlProfile *profile, guint32 id)
{
    return hl_at(profile->metrics, HlMetric, id);
}

/* The metric's value for each sample. */
static inline double *hl_profile_values(const HlProfile *profile, guint32 metric)
{
    return profile->values->pdata[metric];
}

/* For a value that is still 0. Many metrics are 0 nearly everywhere, and pages that are never written take no
 * memory. */
static inline void hl_fill_in_value(double *values, guint sample, double value)
{
    if (value != 0)
        values[sample] = value;
}

static inline HlInterval hl_profile_interval(const HlProfile *profile, guint sample)
{
    return sample < profile->intervals->len ? *hl_at(profile->intervals, HlInterval, sample)
                                            : (HlInterval){0};
}

static inline const HlWait *hl_profile_wait(const HlProfile *profile, guint32 id)
{
    return hl_at(profile->waits, HlWait, id);
}

static inline const HlFunction *hl_profile_function(const HlProfile *profile, guint32 id)
{
    return &((const HlProfileFunction *)profile->functions->pdata[id])->function;
}

/* Whether it belongs to a library that was built with the program, such as a crate. */
gboolean hl_profile_is_dependency(const HlProfile *profile, guint32 function);

/* NULL for a function that has only a name. */
static inline HlModule *hl_profile_function_module(const HlProfile *profile, guint32 id)
{
    guint32 module = ((const HlProfileFunction *)profile->functions->pdata[id])->module;
    return module == HL_NO_ID ? NULL : profile->modules->pdata[module];
}

static inline gboolean hl_profile_is_own(const HlProfile *profile, guint32 function)
{
    return hl_profile_function(profile, function)->origin >= profile->own_origin;
}

/* The frame `depth` steps out from the innermost. */
static inline const HlProfileFrame *hl_profile_frame(const HlProfile *profile, const HlLocation *location,
                                                     guint depth)
{
    return hl_at(profile->frames, HlProfileFrame, location->first_frame + depth);
}

static inline const HlLocation *hl_profile_stack_location(const HlProfile *profile, guint32 stack)
{
    return hl_at(profile->locations, HlLocation, hl_at(profile->stacks, HlStackNode, stack)->location);
}
