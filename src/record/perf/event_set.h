/* The perf events of one recording. Each thread of the subject has them on each CPU, new threads and
 * processes inherit them, and all events of a CPU write to one ring. */
#pragma once

#include "record/perf/events.h"
#include "record/perf/ring.h"
#include "record/subject.h"

/* An event cannot be added to threads that are yet to be started by others. So those that are needed only at
 * times are there from the start, and disabled. */
typedef enum {
    HL_EVENT_MAIN,     /* samples, and the records of mappings and threads; always enabled */
    HL_EVENT_RAISED,   /* samples at a raised frequency; see rate.h */
    HL_EVENT_SWITCHES, /* records of context switches; see snapshots.h */
    HL_EVENT_PURPOSES
} HlEventPurpose;

typedef struct {
    int fd;
    guint32 tid; /* on which it was opened */
    guint ring;
    HlEventPurpose purpose;
} HlOpenEvent;

/* Read the fields up to `events` freely. */
typedef struct {
    HlPerfLayout layout;
    HlRings *rings;
    gsize ring_size;
    GArray *online;                  /* int: the CPUs */
    GArray *ring_cpus;               /* int: the CPU of each ring */
    gboolean has[HL_EVENT_PURPOSES]; /* only HL_EVENT_MAIN is sure to be there */
    guint raised_frequency;
    GArray *events; /* HlOpenEvent */

    HlIdMap ids;                       /* an index into `events` by the kernel's id */
    struct perf_event_attr attributes; /* of HL_EVENT_MAIN */
    gboolean keeps_switches;           /* HL_EVENT_SWITCHES is enabled whenever HL_EVENT_MAIN is */
    gboolean is_enabled[HL_EVENT_PURPOSES];
    gboolean must_repeat[HL_EVENT_PURPOSES];
} HlEventSet;

/* With a `raised_frequency` of 0 there is no HL_EVENT_RAISED. */
HlEventSet *hl_event_set_open(const HlSamplerOptions *options, guint raised_frequency,
                              const HlSubject *subject, GError **error);
void hl_event_set_free(HlEventSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlEventSet, hl_event_set_free)

/* The event from which a sample's own was inherited; NULL if there is none. */
const HlOpenEvent *hl_event_set_find(const HlEventSet *set, guint64 id);

/* In all threads. */
void hl_event_set_enable(HlEventSet *set, HlEventPurpose purpose, gboolean is_enabled);

/* Fills `waiters` with a struct pollfd for each ring, which is ready when there are some samples to drain. */
void hl_event_set_add_waiters(const HlEventSet *set, GArray *waiters);

/* The nanoseconds in which the main event fills a small part of a ring, if it keeps to its frequency. It
 * is 0 after a change of state, until hl_event_set_maintain has repeated that for threads that missed it. */
guint64 hl_event_set_slack(const HlEventSet *set);

/* Call this after each wait. */
void hl_event_set_maintain(HlEventSet *set, GArray *waiters);

/* Sets `*lost` to the number of samples lost so far. Before Linux 6.0 it leaves that as it is. */
void hl_event_set_count_lost(const HlEventSet *set, guint64 *lost);
