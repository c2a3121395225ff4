/* The records that the kernel writes for perf events, in a ring or in a file. */
#pragma once

#include "process/machine.h"

#include <linux/perf_event.h>

/* The fields of a perf_event_attr that shape its records. */
typedef struct {
    guint64 sample_type;
    guint64 read_format;
    guint64 branch_sample_type;
    guint64 sample_regs_user;
    gboolean sample_id_all;
} HlPerfLayout;

typedef struct {
    guint32 type;
    guint16 misc;
    HlCursor body; /* what follows the header */
} HlPerfRecord;

/* Zero or empty where the layout has no such field. */
typedef struct {
    guint64 id;
    guint64 ip;
    gboolean in_kernel;
    guint32 pid;
    guint32 tid;
    guint64 time;
    guint64 period;
    HlCursor callchain;
    guint64 register_abi;
    HlCursor registers;
    HlCursor stack;
} HlPerfSample;

/* Takes the next record off `records`. */
gboolean hl_perf_record_read(HlCursor *records, HlPerfRecord *record);

/* 0 if the record has no time. */
guint64 hl_perf_record_time(const HlPerfLayout *layout, const HlPerfRecord *record);

gboolean hl_perf_sample_read(const HlPerfLayout *layout, const HlPerfRecord *record, HlPerfSample *sample);

/* Passes on a record about mappings, processes or threads; ignores others. */
void hl_perf_record_apply(const HlPerfRecord *record, HlMachine *machine);

/* How many samples a record says were lost; 0 for other records. */
guint64 hl_perf_record_lost(const HlPerfRecord *record);

/* A thread has got a CPU, or has left it. */
typedef struct {
    guint32 pid;
    guint32 tid;
    guint64 time;
    gboolean is_out;
    gboolean is_preempted; /* it left although it could have run on */
} HlPerfSwitch;

/* FALSE for other records. The layout must have the thread and the time in all records. */
gboolean hl_perf_switch_read(const HlPerfLayout *layout, const HlPerfRecord *record, HlPerfSwitch *change);

/* The start of a walk over the sample's copy of the stack. `arch` must have a table of registers. */
HlWalk hl_perf_sample_leaf(const HlPerfLayout *layout, const HlPerfSample *sample, const HlArch *arch);

/* The sample's stack in the machine's profile. `arch` and `more` may be NULL. */
HlUnwound hl_perf_sample_stack(const HlPerfLayout *layout, const HlPerfSample *sample, const HlArch *arch,
                               HlMachine *machine, HlMoreStack *more);
