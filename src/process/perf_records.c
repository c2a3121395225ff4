/* Parses perf's records, as perf_event_open(2) lays them out. */
#include "process/perf_records.h"

#define HEADER_SIZE 8
#define MAX_BUILD_ID_SIZE 20

gboolean hl_perf_record_read(HlCursor *records, HlPerfRecord *record)
{
    record->type = hl_cursor_u32(records);
    record->misc = hl_cursor_u16(records);
    record->body = hl_cursor_slice(records, (guint64)hl_cursor_u16(records) - HEADER_SIZE);
    return !records->failed;
}

static guint64 size_of_fields(guint64 present, guint64 fields)
{
    return 8ULL * (guint)__builtin_popcountll(present & fields);
}

guint64 hl_perf_record_time(const HlPerfLayout *layout, const HlPerfRecord *record)
{
    guint64 type = layout->sample_type;
    if (!(type & PERF_SAMPLE_TIME) || (record->type != PERF_RECORD_SAMPLE && !layout->sample_id_all))
        return 0;
    guint64 from_end =
        PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    HlCursor time = hl_cursor_at(
        record->body, record->type == PERF_RECORD_SAMPLE
                          ? size_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
                          : record->body.size - size_of_fields(type, from_end));
    return hl_cursor_u64(&time);
}

/* A count of items of `size` bytes, which must not overflow when multiplied. */
static guint64 read_size(HlCursor *body, guint64 size)
{
    guint64 count = hl_cursor_u64(body);
    return MIN(count, G_MAXUINT32) * size;
}

static void skip_counter_values(HlCursor *body, guint64 format)
{
    guint64 value_size = 8 + size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
    guint64 values = format & PERF_FORMAT_GROUP ? read_size(body, value_size) : value_size;
    hl_cursor_skip(body, values + size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                             PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static void read_stack_fields(const HlPerfLayout *layout, HlCursor *body, HlPerfSample *sample)
{
    guint64 type = layout->sample_type;
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = hl_cursor_slice(body, read_size(body, 8));
    if (type & PERF_SAMPLE_RAW)
        hl_cursor_skip(body, hl_cursor_u32(body));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        hl_cursor_skip(body, read_size(body, 24) +
                                 size_of_fields(layout->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX));
    if ((type & PERF_SAMPLE_REGS_USER) && (sample->register_abi = hl_cursor_u64(body)))
        sample->registers = hl_cursor_slice(body, size_of_fields(layout->sample_regs_user, G_MAXUINT64));
    if (type & PERF_SAMPLE_STACK_USER) {
        HlCursor reserved = hl_cursor_slice(body, hl_cursor_u64(body));
        sample->stack = hl_cursor_slice(&reserved, reserved.size ? hl_cursor_u64(body) : 0);
    }
}

gboolean hl_perf_sample_read(const HlPerfLayout *layout, const HlPerfRecord *record, HlPerfSample *sample)
{
    guint64 type = layout->sample_type;
    HlCursor body = record->body;
    *sample = (HlPerfSample){.in_kernel =
                                 (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL};
    if (type & PERF_SAMPLE_IDENTIFIER)
        sample->id = hl_cursor_u64(&body);
    if (type & PERF_SAMPLE_IP)
        sample->ip = hl_cursor_u64(&body);
    if (type & PERF_SAMPLE_TID) {
        sample->pid = hl_cursor_u32(&body);
        sample->tid = hl_cursor_u32(&body);
    }
    if (type & PERF_SAMPLE_TIME)
        sample->time = hl_cursor_u64(&body);
    hl_cursor_skip(&body, size_of_fields(type, PERF_SAMPLE_ADDR));
    if (type & PERF_SAMPLE_ID)
        sample->id = hl_cursor_u64(&body);
    hl_cursor_skip(&body, size_of_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    if (type & PERF_SAMPLE_PERIOD)
        sample->period = hl_cursor_u64(&body);
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(&body, layout->read_format);
    read_stack_fields(layout, &body, sample);
    return !body.failed;
}

static void apply_mapping(const HlPerfRecord *record, HlMachine *machine)
{
    HlCursor body = record->body;
    guint32 pid = hl_cursor_u32(&body);
    hl_cursor_u32(&body);
    HlMapping mapping = {.range.start = hl_cursor_u64(&body)};
    mapping.range.end = mapping.range.start + hl_cursor_u64(&body);
    mapping.offset = hl_cursor_u64(&body);
    char build_id[2 * MAX_BUILD_ID_SIZE + 1];
    if (record->type == PERF_RECORD_MMAP2) {
        HlCursor identity = hl_cursor_slice(&body, 32);
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            gsize size = hl_cursor_u8(&identity);
            hl_cursor_skip(&identity, 3);
            for (gsize i = 0; i < MIN(size, MAX_BUILD_ID_SIZE); i++)
                g_snprintf(build_id + 2 * i, 3, "%02x", hl_cursor_u8(&identity));
            mapping.build_id = size ? build_id : NULL;
        } else {
            hl_cursor_skip(&identity, 8);
            mapping.inode = hl_cursor_u64(&identity);
        }
    }
    mapping.path = hl_cursor_string(&body);
    if (!body.failed && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
        hl_machine_map(machine, pid, &mapping);
}

void hl_perf_record_apply(const HlPerfRecord *record, HlMachine *machine)
{
    HlCursor body = record->body;
    guint32 pid = hl_cursor_u32(&body);
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
        apply_mapping(record, machine);
    } else if (record->type == PERF_RECORD_COMM) {
        guint32 tid = hl_cursor_u32(&body);
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            hl_machine_exec(machine, pid, hl_cursor_string(&body));
        else
            hl_machine_name(machine, pid, tid, hl_cursor_string(&body));
    } else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
        guint32 parent_pid = hl_cursor_u32(&body);
        guint32 tid = hl_cursor_u32(&body);
        if (record->type == PERF_RECORD_FORK)
            hl_machine_fork(machine, parent_pid, hl_cursor_u32(&body), pid, tid);
        else
            hl_machine_exit(machine, pid, tid);
    }
}

guint64 hl_perf_record_lost(const HlPerfRecord *record)
{
    HlCursor count = hl_cursor_at(record->body, record->type == PERF_RECORD_LOST ? 8 : 0);
    return record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES
               ? hl_cursor_u64(&count)
               : 0;
}

gboolean hl_perf_switch_read(const HlPerfLayout *layout, const HlPerfRecord *record, HlPerfSwitch *change)
{
    if (record->type != PERF_RECORD_SWITCH)
        return FALSE;
    HlCursor body = record->body;
    change->pid = hl_cursor_u32(&body);
    change->tid = hl_cursor_u32(&body);
    change->time = hl_perf_record_time(layout, record);
    change->is_out = (record->misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    change->is_preempted = (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    return !body.failed;
}

HlWalk hl_perf_sample_leaf(const HlPerfLayout *layout, const HlPerfSample *sample, const HlArch *arch)
{
    HlWalk walk = {.registers = arch->registers, .is_interrupted = true, .stack = sample->stack};
    HlCursor values = sample->registers;
    for (guint number = 0;
         number < walk.registers->perf_count && sample->register_abi == PERF_SAMPLE_REGS_ABI_64; number++) {
        if (!(layout->sample_regs_user >> number & 1))
            continue;
        guint64 value = hl_cursor_u64(&values);
        if (walk.registers->from_perf[number] >= 0)
            hl_walk_set(&walk, (guint8)walk.registers->from_perf[number], value);
    }
    /* Without registers the walk gives the one frame, as a truncated stack. */
    if (!hl_walk_get(&walk, walk.registers->sp, &walk.stack_address))
        hl_walk_set(&walk, walk.registers->pc, sample->ip);
    return walk;
}

/* A chain lists addresses innermost first, with a mark before those of the kernel and those of the program.
 */
static guint32 extend_by_chain(guint32 stack, const HlPerfSample *sample, HlMachine *machine)
{
    g_autoptr(GArray) locations = hl_array_new(guint32);
    gboolean in_kernel = FALSE;
    guint64 is_return = 0;
    for (HlCursor chain = sample->callchain; hl_cursor_left(&chain) > 0;) {
        guint64 address = hl_cursor_u64(&chain);
        if (address >= (guint64)PERF_CONTEXT_MAX)
            in_kernel = address != (guint64)PERF_CONTEXT_USER;
        else if (address)
            hl_push(locations, guint32,
                    in_kernel ? hl_machine_locate_in_kernel(machine, address - is_return)
                              : hl_machine_locate(machine, sample->pid, address - is_return));
        /* Without the kernel's symbols its frames are all alike, and one will do. */
        if (in_kernel && locations->len > 1 &&
            hl_last(locations, guint32)[0] == hl_last(locations, guint32)[-1])
            g_array_set_size(locations, locations->len - 1);
        is_return = address < (guint64)PERF_CONTEXT_MAX;
    }
    for (guint i = locations->len; i-- > 0;)
        stack = hl_profile_intern_stack(hl_machine_profile(machine), stack, *hl_at(locations, guint32, i));
    return stack;
}

HlUnwound hl_perf_sample_stack(const HlPerfLayout *layout, const HlPerfSample *sample, const HlArch *arch,
                               HlMachine *machine, HlMoreStack *more)
{
    hl_machine_set_time(machine, sample->pid, sample->time);
    /* A thread that is ending in the kernel has no registers of its program left. */
    gboolean has_copy = (layout->sample_type & PERF_SAMPLE_STACK_USER) && arch && arch->registers &&
                        (sample->registers.size || !sample->in_kernel);
    HlUnwound unwound = {HL_NO_ID};
    if (has_copy) {
        HlWalk leaf = hl_perf_sample_leaf(layout, sample, arch);
        unwound = hl_machine_unwind(machine, sample->pid, &leaf, more);
    }
    guint32 from_copy = unwound.stack;
    if (sample->callchain.size)
        unwound.stack = extend_by_chain(from_copy, sample, machine);
    gboolean has_leaf = unwound.stack != from_copy || (has_copy && !sample->in_kernel);
    if (!has_leaf) {
        guint32 leaf = sample->in_kernel ? hl_machine_locate_in_kernel(machine, sample->ip)
                                         : hl_machine_locate(machine, sample->pid, sample->ip);
        unwound.stack = hl_profile_intern_stack(hl_machine_profile(machine), unwound.stack, leaf);
    }
    return unwound;
}
