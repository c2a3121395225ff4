/* The reading of perf.data, shared by the files of this folder. */
#pragma once

#include "formats/import.h"
#include "process/perf_records.h"

typedef struct {
    HlPerfLayout layout;
    guint32 type;
    guint64 config;
    guint64 period; /* where samples carry none */
    char *name;     /* or NULL */
    guint32 metric; /* HL_NO_ID until it has a sample */
} HlPerfEvent;

typedef struct {
    HlImport *import;
    GArray *events;
    HlIdMap event_of_id;
    const HlArch *arch;    /* of the machine that recorded; may be NULL */
    GHashTable *build_ids; /* by path */
    GHashTable *changed;   /* what to say, by each HlModule that stands in for a changed file */
    HlMachine *machine;
    char *kernel_symbol; /* and where it was; until the first sample in the kernel */
    guint64 kernel_address;
} HlPerfData;

/* `attributes` is a perf_event_attr of any size, and `ids` its list of ids. */
void hl_perf_add_event(HlPerfData *data, HlCursor attributes, HlCursor ids);

/* One of the header's optional parts; those that we have no use for are passed over. */
void hl_perf_read_feature(HlPerfData *data, guint64 feature, HlCursor contents);
void hl_perf_read_build_id(HlPerfData *data, const HlPerfRecord *record);

const char *hl_perf_event_name(HlPerfEvent *event);

/* Goes through the records in order of time. */
gboolean hl_perf_read_records(HlPerfData *data, HlCursor records, GError **error);

/* An HlOpenModuleFunc. */
HlModule *hl_perf_open_module(guint32 pid, const HlMapping *mapping, gpointer data);

/* Lets the machine name kernel frames, if the kernel that was recorded is the one that runs. */
void hl_perf_open_kernel(HlPerfData *data);
