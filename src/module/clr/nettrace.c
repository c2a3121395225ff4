/* A file is a signature and a row of objects. The first describes the trace; the others are blocks:
 *
 *   MetadataBlock   gives a number to each kind of event, before the first event of that kind
 *   StackBlock      gives numbers to stacks, which last until the next SPBlock
 *   EventBlock      events, each with a header that holds only what differs from the one before
 *   SPBlock         a sequence point: says how many events each thread has made so far */
#include "module/clr/nettrace.h"

#include "base/arrays.h"
#include "base/units.h"

#include <fcntl.h>
#include <unistd.h>

#define FILE_PREFIX "events-"
#define SIGNATURE "Nettrace\x14\0\0\0!FastSerialization.1"
#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define TRACE_OBJECT_SIZE 48
#define BLOCK_ALIGNMENT 4
#define GUID_SIZE 16

/* The runtime's blocks have 100 kB. */
#define LARGEST_BLOCK (16 << 20)
#define LONGEST_TYPE_NAME 64

enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };

/* What an event's header holds. */
enum {
    HAS_KIND = 1,
    HAS_SEQUENCE_NUMBER = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128,
};

typedef struct {
    guint32 id;
    guint32 version;
} Kind;

typedef struct {
    guint32 kind;
    guint32 sequence_number;
    guint32 writer; /* the thread that wrote it, and by which it is numbered */
    guint32 thread;
    guint32 stack;
    guint64 ticks;
    guint64 size;
} Header;

struct HlNettrace {
    char *path;
    int fd;
    HlTakeClrEvent take;
    gpointer data;
    HlNettraceState state;
    GByteArray *unread;
    guint64 offset; /* of `unread` in the file */
    guint64 ticks_per_second;
    guint8 pointer_size;
    GHashTable *kinds;            /* Kind, by number; only the runtime's own */
    GHashTable *stacks;           /* GBytes, by number */
    GHashTable *sequence_numbers; /* the last one, by thread */
    guint64 lost;
};

char *hl_nettrace_path(const char *folder, guint32 pid)
{
    return pid ? g_strdup_printf("%s/" FILE_PREFIX "%u.nettrace", folder, pid)
               : g_strdup_printf("%s/" FILE_PREFIX "{pid}.nettrace", folder);
}

guint32 hl_nettrace_process(const char *name)
{
    return g_str_has_prefix(name, FILE_PREFIX)
               ? (guint32)g_ascii_strtoull(name + strlen(FILE_PREFIX), NULL, 10)
               : 0;
}

HlNettrace *hl_nettrace_new(const char *path, HlTakeClrEvent take, gpointer data)
{
    HlNettrace *trace = g_new(HlNettrace, 1);
    *trace = (HlNettrace){g_strdup(path),
                          -1,
                          take,
                          data,
                          .unread = g_byte_array_new(),
                          .kinds = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
                          .sequence_numbers = g_hash_table_new(NULL, NULL)};
    return trace;
}

void hl_nettrace_free(HlNettrace *trace)
{
    if (trace->fd >= 0)
        close(trace->fd);
    g_hash_table_unref(trace->sequence_numbers);
    g_hash_table_unref(trace->stacks);
    g_hash_table_unref(trace->kinds);
    g_byte_array_unref(trace->unread);
    g_free(trace->path);
    g_free(trace);
}

guint64 hl_nettrace_lost(const HlNettrace *trace)
{
    return trace->lost;
}

char *hl_clr_take_text(HlCursor *payload)
{
    g_autoptr(GArray) units = g_array_new(TRUE, FALSE, sizeof(gunichar2));
    for (gunichar2 unit; (unit = hl_cursor_u16(payload)) != 0;)
        g_array_append_val(units, unit);
    char *text = g_utf16_to_utf8(hl_at(units, gunichar2, 0), -1, NULL, NULL, NULL);
    return text ? text : g_strdup("?");
}

/* `made` is how many events the thread has made, and `seen` how many of those are new in the file. The count
 * starts anew when a thread's id is used again. */
static void count_losses(HlNettrace *trace, guint32 thread, guint32 made, guint32 seen)
{
    guint32 before = GPOINTER_TO_UINT(g_hash_table_lookup(trace->sequence_numbers, GUINT_TO_POINTER(thread)));
    if (made > before)
        trace->lost += made - before - seen;
    if (seen > 0 || made > before)
        g_hash_table_insert(trace->sequence_numbers, GUINT_TO_POINTER(thread), GUINT_TO_POINTER(made));
}

/* Updates `header`, which is that of the event before, and gives the payload. */
static HlCursor take_event(HlCursor *block, Header *header)
{
    guint8 has = hl_cursor_u8(block);
    if (has & HAS_KIND)
        header->kind = (guint32)hl_cursor_uleb(block);
    if (has & HAS_SEQUENCE_NUMBER) {
        header->sequence_number += (guint32)hl_cursor_uleb(block);
        header->writer = (guint32)hl_cursor_uleb(block);
        hl_cursor_uleb(block); /* the processor */
    }
    header->sequence_number++;
    if (has & HAS_THREAD)
        header->thread = (guint32)hl_cursor_uleb(block);
    if (has & HAS_STACK)
        header->stack = (guint32)hl_cursor_uleb(block);
    header->ticks += hl_cursor_uleb(block);
    if (has & HAS_ACTIVITY)
        hl_cursor_skip(block, GUID_SIZE);
    if (has & HAS_RELATED_ACTIVITY)
        hl_cursor_skip(block, GUID_SIZE);
    if (has & HAS_SIZE)
        header->size = hl_cursor_uleb(block);
    return hl_cursor_slice(block, header->size);
}

static void define_kind(HlNettrace *trace, const Header *header, HlCursor payload)
{
    guint32 number = hl_cursor_u32(&payload);
    g_autofree char *provider = hl_clr_take_text(&payload);
    Kind kind = {.id = hl_cursor_u32(&payload)};
    g_free(hl_clr_take_text(&payload)); /* its name */
    hl_cursor_u64(&payload);            /* its keywords */
    kind.version = hl_cursor_u32(&payload);
    if (!payload.failed && strcmp(provider, RUNTIME_PROVIDER) == 0)
        g_hash_table_insert(trace->kinds, GUINT_TO_POINTER(number), g_memdup2(&kind, sizeof kind));
}

static void hand_on(HlNettrace *trace, const Header *header, HlCursor payload)
{
    count_losses(trace, header->writer, header->sequence_number, 1);
    const Kind *kind = g_hash_table_lookup(trace->kinds, GUINT_TO_POINTER(header->kind));
    if (!kind)
        return;
    guint64 time = (guint64)((unsigned __int128)header->ticks * HL_NS_PER_SECOND / trace->ticks_per_second);
    HlClrEvent event = {kind->id, kind->version, header->thread,
                        time,     payload,       .pointer_size = trace->pointer_size};
    GBytes *stack = g_hash_table_lookup(trace->stacks, GUINT_TO_POINTER(header->stack));
    if (stack)
        event.stack = hl_cursor(g_bytes_get_data(stack, NULL), g_bytes_get_size(stack));
    trace->take(trace->data, &event);
}

/* The readers of objects fail the cursor if its contents make no sense. */

static void read_events(HlNettrace *trace, HlCursor *block,
                        void (*use)(HlNettrace *trace, const Header *header, HlCursor payload))
{
    guint16 header_size = hl_cursor_u16(block);
    gboolean has_short_headers = hl_cursor_u16(block) & 1;
    hl_cursor_seek(block, header_size);
    if (!has_short_headers || trace->ticks_per_second == 0)
        hl_cursor_fail(block);
    for (Header header = {0}; hl_cursor_left(block) > 0;) {
        HlCursor payload = take_event(block, &header);
        if (!block->failed)
            use(trace, &header, payload);
    }
}

static void read_stacks(HlNettrace *trace, HlCursor *block)
{
    guint32 number = hl_cursor_u32(block);
    for (guint32 left = hl_cursor_u32(block); left > 0 && !block->failed; left--) {
        HlCursor stack = hl_cursor_slice(block, hl_cursor_u32(block));
        g_hash_table_insert(trace->stacks, GUINT_TO_POINTER(number++), g_bytes_new(stack.bytes, stack.size));
    }
}

static void read_sequence_point(HlNettrace *trace, HlCursor *block)
{
    g_hash_table_remove_all(trace->stacks);
    hl_cursor_u64(block); /* its time */
    for (guint32 left = hl_cursor_u32(block); left > 0 && !block->failed; left--) {
        guint32 thread = (guint32)hl_cursor_u64(block);
        count_losses(trace, thread, hl_cursor_u32(block), 0);
    }
}

static void read_description(HlNettrace *trace, HlCursor *object)
{
    hl_cursor_skip(object, 24); /* when it began, by the calendar and in ticks */
    trace->ticks_per_second = hl_cursor_u64(object);
    guint32 pointer_size = hl_cursor_u32(object);
    trace->pointer_size = (guint8)pointer_size;
    if (pointer_size != 4 && pointer_size != 8)
        hl_cursor_fail(object);
}

static gboolean is_type(HlCursor name, const char *type)
{
    return name.size == strlen(type) && memcmp(name.bytes, type, name.size) == 0;
}

static void read_object(HlNettrace *trace, HlCursor type, HlCursor *contents)
{
    if (is_type(type, "Trace"))
        read_description(trace, contents);
    else if (is_type(type, "MetadataBlock"))
        read_events(trace, contents, define_kind);
    else if (is_type(type, "EventBlock"))
        read_events(trace, contents, hand_on);
    else if (is_type(type, "StackBlock"))
        read_stacks(trace, contents);
    else if (is_type(type, "SPBlock"))
        read_sequence_point(trace, contents);
}

/* These take one item off `rest`, and give the state that the trace is in after it. If the item is not whole
 * yet, they fail `rest`. */

static HlNettraceState take_signature(HlCursor *rest)
{
    const guint8 *bytes = hl_cursor_take(rest, sizeof SIGNATURE - 1);
    return !bytes || memcmp(bytes, SIGNATURE, sizeof SIGNATURE - 1) == 0 ? HL_NETTRACE_GROWING
                                                                         : HL_NETTRACE_DAMAGED;
}

static HlNettraceState take_object(HlNettrace *trace, HlCursor *rest)
{
    guint8 tag = hl_cursor_u8(rest);
    if (!rest->failed && tag != TAG_BEGIN)
        return tag == TAG_NULL ? HL_NETTRACE_WHOLE : HL_NETTRACE_DAMAGED;
    hl_cursor_skip(rest, 10); /* two tags, and two versions of its type */
    guint32 name_length = hl_cursor_u32(rest);
    HlCursor type = hl_cursor_slice(rest, name_length);
    hl_cursor_u8(rest);
    guint32 size = TRACE_OBJECT_SIZE;
    if (!is_type(type, "Trace")) {
        size = hl_cursor_u32(rest);
        hl_cursor_skip(rest, -(trace->offset + rest->at) % BLOCK_ALIGNMENT);
    }
    if (name_length > LONGEST_TYPE_NAME || size > LARGEST_BLOCK)
        return HL_NETTRACE_DAMAGED;
    HlCursor contents = hl_cursor_slice(rest, size);
    tag = hl_cursor_u8(rest);
    if (rest->failed)
        return HL_NETTRACE_GROWING;
    if (tag == TAG_END)
        read_object(trace, type, &contents);
    return tag != TAG_END || contents.failed ? HL_NETTRACE_DAMAGED : HL_NETTRACE_GROWING;
}

static void take_whole_items(HlNettrace *trace)
{
    HlCursor rest = hl_cursor(trace->unread->data, trace->unread->len);
    gsize taken = 0;
    while (trace->state == HL_NETTRACE_GROWING && !rest.failed) {
        trace->state = trace->offset + rest.at == 0 ? take_signature(&rest) : take_object(trace, &rest);
        if (!rest.failed)
            taken = rest.at;
    }
    g_byte_array_remove_range(trace->unread, 0, (guint)taken);
    trace->offset += taken;
}

HlNettraceState hl_nettrace_read(HlNettrace *trace)
{
    if (trace->state == HL_NETTRACE_ABSENT) {
        trace->fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
        trace->state = trace->fd >= 0 ? HL_NETTRACE_GROWING : HL_NETTRACE_ABSENT;
    }
    guint8 block[65536];
    while (trace->state == HL_NETTRACE_GROWING) {
        gssize size = read(trace->fd, block, sizeof block);
        if (size <= 0)
            break;
        g_byte_array_append(trace->unread, block, (guint)size);
        take_whole_items(trace);
    }
    return trace->state;
}
