/* Reads /proc/PID/maps, smaps and pagemap, and copies memory with process_vm_readv. */
#include "process/memory.h"

#include "base/files.h"
#include "base/ranges.h"
#include "process/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#define LARGEST_GUARD (1U << 20)
#define WINDOW_PAGES 64
#define PAGES_LOOKED_AT 8192

/* Bits of an entry of pagemap: the page is in memory, or in swap. */
#define PAGE_IS_USED (G_GUINT64_CONSTANT(3) << 62)

/* One line of maps: "START-END rwxp OFFSET DEVICE INODE PATH". */
typedef struct {
    HlRange range;
    const char *rights;
    const char *path;
} Line;

static gboolean parse_line(char *text, Line *line)
{
    line->range.start = g_ascii_strtoull(text, &text, 16);
    if (*text != '-')
        return FALSE;
    line->range.end = g_ascii_strtoull(text + 1, &text, 16);
    line->rights = text + strspn(text, " ");
    for (guint field = 0; field < 4; field++) {
        text += strspn(text, " ");
        text += strcspn(text, " ");
    }
    line->path = text + strspn(text, " ");
    return strlen(line->rights) >= strlen("rwxp");
}

/* `code` is the path of the last file that had code. */
static HlArea describe_area(const Line *line, const Line *before, const char *code)
{
    HlArea area = {line->range, HL_AREA_ANONYMOUS, line->rights[3] == 's', hl_path_base(line->path)};
    gboolean follows = before->range.end == line->range.start;
    if (line->path[0] == '/') {
        area.kind = strcmp(line->path, code) == 0 ? HL_AREA_STATIC : HL_AREA_FILE;
    } else if (strcmp(line->path, "[stack]") == 0) {
        area.kind = HL_AREA_MAIN_STACK;
    } else if (follows && !line->path[0] && strcmp(before->path, code) == 0) {
        area.kind = HL_AREA_STATIC;
        area.name = hl_path_base(code);
    } else if (follows && before->rights[0] == '-' &&
               before->range.end - before->range.start <= LARGEST_GUARD) {
        area.kind = HL_AREA_GUARDED;
    }
    return area;
}

/* All that lies between the program's data and its heap is static too. The kernel may join that with the
 * heap. */
static void add_area(HlAddressSpace *space, HlArea area, guint64 heap_start)
{
    const HlArea *last = space->areas->len > 0 ? hl_last(space->areas, HlArea) : NULL;
    if (last && last->kind == HL_AREA_STATIC && area.kind != HL_AREA_FILE && area.range.start < heap_start) {
        hl_push(space->areas, HlArea, {area.range.start, MIN(area.range.end, heap_start)}, HL_AREA_STATIC,
                area.is_shared, last->name);
        area.range.start = heap_start;
    }
    if (area.range.start < area.range.end)
        g_array_append_val(space->areas, area);
}

/* Of a mapping that was split, the static part is taken to be resident first. */
static void share_out(HlAddressSpace *space, HlRange mapping, guint64 anonymous)
{
    for (guint i = hl_array_rank(space->areas, mapping.start) - 1; i < space->areas->len; i++) {
        HlArea *area = hl_at(space->areas, HlArea, i);
        area->anonymous = MIN(anonymous, area->range.end - area->range.start);
        anonymous -= area->anonymous;
    }
}

gboolean hl_address_space_read(HlAddressSpace *space, guint32 tid, gboolean with_resident)
{
    static const char anonymous[] = "Anonymous:";
    *space = (HlAddressSpace){hl_array_new(HlArea)};
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", tid, with_resident ? "smaps" : "maps");
    if (!g_file_get_contents(path, &space->text, NULL, NULL))
        return FALSE;
    Line before = {.rights = "----", .path = ""};
    const char *code = "/";
    guint64 heap_start = hl_live_heap_start(tid);
    char *rest = space->text;
    for (char *text; (text = strsep(&rest, "\n"));) {
        Line line;
        if (g_str_has_prefix(text, anonymous) && before.rights[1] == 'w')
            share_out(space, before.range, 1024 * g_ascii_strtoull(text + strlen(anonymous), NULL, 10));
        if (!parse_line(text, &line))
            continue;
        if (line.rights[2] == 'x' && line.path[0] == '/')
            code = line.path;
        if (line.rights[1] == 'w') {
            add_area(space, describe_area(&line, &before, code), heap_start);
        }
        before = line;
    }
    return space->areas->len > 0;
}

void hl_address_space_clear(HlAddressSpace *space)
{
    g_clear_pointer(&space->areas, g_array_unref);
    g_clear_pointer(&space->text, g_free);
}

/* statm has pages: all, those that are resident, and of those the ones of files and of shared memory. */
guint64 hl_anonymous_resident_size(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/statm", pid);
    g_autofree char *text = NULL;
    char *at = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    if (!at)
        return 0;
    guint64 resident = g_ascii_strtoull(at, &at, 10);
    guint64 shared = g_ascii_strtoull(at, NULL, 10);
    return (resident - MIN(shared, resident)) * (guint64)getpagesize();
}

struct HlMemoryReader {
    pid_t tid;
    int pagemap; /* or -1 */
    guint64 page_size;
    HlRange window;
    guint64 *words;
    HlRange looked_at; /* page numbers */
    guint64 entries[PAGES_LOOKED_AT];
};

static gssize copy_memory(pid_t tid, guint64 address, void *into, gsize size)
{
    return process_vm_readv(tid, &(struct iovec){into, size}, 1, &(struct iovec){(void *)address, size}, 1,
                            0);
}

HlMemoryReader *hl_memory_reader_new(guint32 tid)
{
    /* The kernel checks our rights before the address. */
    guint8 byte;
    if (copy_memory((pid_t)tid, 0, &byte, sizeof byte) < 0 && errno != EFAULT)
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", tid);
    HlMemoryReader *reader = g_new0(HlMemoryReader, 1);
    reader->tid = (pid_t)tid;
    reader->pagemap = open(path, O_RDONLY | O_CLOEXEC);
    reader->page_size = (guint64)getpagesize();
    reader->words = g_malloc(WINDOW_PAGES * reader->page_size);
    return reader;
}

void hl_memory_reader_free(HlMemoryReader *reader)
{
    if (reader->pagemap >= 0)
        close(reader->pagemap);
    g_free(reader->words);
    g_free(reader);
}

/* To read a page that was never touched would map it. */
static gboolean may_be_used(HlMemoryReader *reader, guint64 address)
{
    guint64 page = address / reader->page_size;
    if (!hl_range_has(reader->looked_at, page)) {
        gssize size = pread(reader->pagemap, reader->entries, sizeof reader->entries,
                            (off_t)(page * sizeof *reader->entries));
        reader->looked_at = (HlRange){page, page + (guint64)MAX(size, 0) / sizeof *reader->entries};
    }
    return !hl_range_has(reader->looked_at, page) ||
           reader->entries[page - reader->looked_at.start] & PAGE_IS_USED;
}

/* The window ends before the first page that is unused or cannot be read, and so may be empty. */
static void move_window(HlMemoryReader *reader, guint64 start)
{
    guint64 size = 0;
    while (size < WINDOW_PAGES * reader->page_size && may_be_used(reader, start + size))
        size += reader->page_size;
    gssize copied = size ? copy_memory(reader->tid, start, reader->words, size) : 0;
    reader->window = (HlRange){start, start + (guint64)MAX(copied, 0)};
}

void hl_memory_reader_visit(HlMemoryReader *reader, HlRange range, HlTakeWords *take, gpointer data)
{
    const guint64 word = sizeof *reader->words;
    range = (HlRange){(range.start + word - 1) / word * word, range.end / word * word};
    while (range.start < range.end) {
        if (!hl_range_has(reader->window, range.start))
            move_window(reader, range.start - range.start % reader->page_size);
        HlRange part = hl_range_intersection(range, reader->window);
        if (part.start < part.end)
            take(reader->words + (part.start - reader->window.start) / word, (part.end - part.start) / word,
                 data);
        range.start = MAX(reader->window.end, reader->window.start + reader->page_size);
    }
}
