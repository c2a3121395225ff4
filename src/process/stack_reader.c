/* Finds where a thread's stacks end, from /proc and from signal frames, and copies them. */
#include "process/stack_reader.h"

#include "base/units.h"

#include <errno.h>
#include <sys/uio.h>
#include <ucontext.h>

/* A stale mapping makes a copy too long or too short, but never wrong. */
#define MAPPINGS_LIFETIME HL_NS_PER_SECOND

/* An interrupted function may keep registers this far below its stack pointer. */
#define RED_ZONE 128

/* An alternate signal stack is searched for its signal frame up to this size. */
#define LARGEST_SIGNAL_STACK (16 << 20)
#define BYTES_SEARCHED (256 << 10)

#define LONGEST_MAIN_STACK (256 << 20)

#if defined(__x86_64__)
#define SAVED_SP_OFFSET offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP])
#elif defined(__aarch64__)
#define SAVED_SP_OFFSET offsetof(ucontext_t, uc_mcontext.sp)
#else
#define SAVED_SP_OFFSET 0 /* stacks are not walked here */
#endif

typedef struct {
    HlRange range;
    gboolean is_main_stack;
} Mapping;

struct HlStackReader {
    GHashTable *mappings; /* a GArray of the writable ones, by pid */
    guint64 cleared_at;
};

HlStackReader *hl_stack_reader_new(void)
{
    HlStackReader *reader = g_new(HlStackReader, 1);
    *reader = (HlStackReader){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return reader;
}

void hl_stack_reader_free(HlStackReader *reader)
{
    g_hash_table_unref(reader->mappings);
    g_free(reader);
}

void hl_stack_image_clear(HlStackImage *image)
{
    g_free(image->buffer);
    *image = (HlStackImage){0};
}

/* Each line starts "7ffc1000-7ffc3000 rw-p". */
static GArray *read_mappings(guint32 tid)
{
    GArray *mappings = hl_array_new(Mapping);
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", tid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return mappings;
    guint64 previous_end = 0;
    char *state = NULL;
    for (char *line = strtok_r(text, "\n", &state); line; line = strtok_r(NULL, "\n", &state)) {
        Mapping mapping = {.is_main_stack = g_str_has_suffix(line, " [stack]")};
        char *rest;
        mapping.range.start = g_ascii_strtoull(line, &rest, 16);
        mapping.range.end = g_ascii_strtoull(rest + (*rest == '-'), &rest, 16);
        /* The main stack grows, down to the mapping before it at most. */
        if (mapping.is_main_stack && mapping.range.end > LONGEST_MAIN_STACK)
            mapping.range.start = MAX(previous_end, mapping.range.end - LONGEST_MAIN_STACK);
        previous_end = mapping.range.end;
        if (g_str_has_prefix(rest, " rw"))
            g_array_append_val(mappings, mapping);
    }
    return mappings;
}

/* If /proc does not tell, the mapping is taken to have no end. A read stops where the memory does. */
static Mapping find_mapping(HlStackReader *reader, const HlStackRequest *request, guint64 address)
{
    gpointer key = GUINT_TO_POINTER(request->pid);
    GArray *mappings = g_hash_table_lookup(reader->mappings, key);
    const Mapping *mapping = mappings ? hl_array_find_range(mappings, address) : NULL;
    if (!mapping) {
        mappings = read_mappings(request->tid);
        g_hash_table_insert(reader->mappings, key, mappings);
        mapping = hl_array_find_range(mappings, address);
    }
    return mapping ? *mapping : (Mapping){{address, G_MAXUINT64}};
}

/* What to copy of the stack in `mapping` that has its pointer at `sp`. */
static HlRange range_to_copy(Mapping mapping, guint64 sp, gsize reach, HlStackImage *image)
{
    if (mapping.is_main_stack || mapping.range.end - sp <= reach)
        return (HlRange){sp, mapping.range.end};
    image->limited_to = reach;
    return (HlRange){sp, sp + reach};
}

static guint64 word_at(HlStackCopy copy, guint64 offset)
{
    HlCursor cursor = hl_cursor_at(copy.bytes, offset);
    return hl_cursor_u64(&cursor);
}

/* If the copy is of an alternate signal stack, the stack pointer of the code that was interrupted; else 0.
 *
 * The kernel puts a ucontext_t on the stack for each signal. It describes the alternate stack, and holds the
 * interrupted registers. We look for one that describes the very stack that it lies on, and whose stack
 * pointer is elsewhere. A false find costs only a useless copy, since the walk goes by the real frames. */
static guint64 find_interrupted_sp(HlStackCopy copy)
{
    gsize end = MIN(copy.bytes.size, BYTES_SEARCHED);
    for (gsize context = 0; context + SAVED_SP_OFFSET < end; context += sizeof(guint64)) {
        guint64 start = word_at(copy, context + offsetof(ucontext_t, uc_stack.ss_sp));
        if (copy.address - start >= LARGEST_SIGNAL_STACK)
            continue;
        guint64 size = word_at(copy, context + offsetof(ucontext_t, uc_stack.ss_size));
        guint64 sp = word_at(copy, context + SAVED_SP_OFFSET);
        gboolean holds_context = size <= LARGEST_SIGNAL_STACK && copy.address + context - start < size;
        gboolean has_no_link = word_at(copy, context + offsetof(ucontext_t, uc_link)) == 0;
        if (holds_context && has_no_link && sp > G_MAXUINT16 && sp - start >= size)
            return sp;
    }
    return 0;
}

/* Reads into the image's buffer, from `offset` on, as much of the range as is mapped. The buffer may move.
 * Gives the number of bytes, or -1 if that is not permitted. */
static gssize read_range(guint32 tid, HlRange range, HlStackImage *image, gsize offset)
{
    gsize size = range.end - range.start;
    if (offset + size > image->capacity) {
        gsize capacity = (offset + size) / 4 * 5 + 4;
        guint8 *buffer = g_try_realloc(image->buffer, capacity);
        if (!buffer)
            return 0;
        image->buffer = buffer;
        image->capacity = capacity;
    }
    struct iovec local = {image->buffer + offset, size};
    struct iovec remote = {GSIZE_TO_POINTER(range.start), size};
    gssize count = process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);
    if (count < 0)
        return errno == EPERM || errno == ENOSYS ? -1 : 0;
    return count;
}

gboolean hl_stack_reader_copy(HlStackReader *reader, const HlStackRequest *request, HlStackImage *image)
{
    if (hl_now() - reader->cleared_at > MAPPINGS_LIFETIME) {
        g_hash_table_remove_all(reader->mappings);
        reader->cleared_at = hl_now();
    }
    HlStackCopies *copies = &image->copies;
    *copies = (HlStackCopies){0};
    image->limited_to = 0;
    guint64 sp = request->known.address;
    if (!sp)
        return TRUE;

    Mapping mapping = find_mapping(reader, request, sp);
    HlRange range = range_to_copy(mapping, sp, request->reach, image);
    gboolean adds_to_known = range.end - sp > request->known.bytes.size;
    gssize size = adds_to_known ? read_range(request->tid, range, image, 0) : 0;
    if (size < 0)
        return FALSE;
    copies->current = (HlStackCopy){sp, hl_cursor(image->buffer, (gsize)size)};

    if (mapping.is_main_stack)
        return TRUE;
    guint64 interrupted_sp = find_interrupted_sp(size > 0 ? copies->current : request->known);
    if (!interrupted_sp)
        return TRUE;
    mapping = find_mapping(reader, request, interrupted_sp);
    range =
        range_to_copy(mapping, MAX(interrupted_sp - RED_ZONE, mapping.range.start), request->reach, image);
    gssize more = read_range(request->tid, range, image, (gsize)size);
    copies->current.bytes = hl_cursor(image->buffer, (gsize)size);
    if (more > 0)
        copies->interrupted = (HlStackCopy){range.start, hl_cursor(image->buffer + size, (gsize)more)};
    return more >= 0;
}
