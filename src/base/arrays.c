/* A radix sort: symbols and line tables are large, and a comparison through a pointer costs more than a pass.
 *
 * It sorts small entries, and then moves each element once. It starts at the most significant digit in which
 * the keys differ, and sorts each bucket in the same way. Addresses lie in a few clusters, so that takes
 * about three passes, where starting at the least significant digit may take eight. Each pass is stable. */
#include "base/arrays.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_DIGIT_BITS 10
#define FEW 32
#define MOVES_AHEAD 8
#define HUGE_PAGE_SIZE ((gsize)2 << 20)

/* Beside so many, it does not matter that the last is partly unused. */
#define MANY_HUGE_PAGES 16

typedef struct {
    guint64 key;
    guint index;
} __attribute__((packed)) Entry;

void hl_prepare_to_fill(void *memory, gsize size)
{
    gsize offset = (guintptr)memory % (gsize)getpagesize();
    if (size >= HUGE_PAGE_SIZE)
        madvise((char *)memory - offset, size + offset, MADV_HUGEPAGE);
}

GArray *hl_array_new_to_fill(gsize element_size, guint count)
{
    GArray *array = g_array_sized_new(FALSE, TRUE, (guint)element_size, count);
    hl_prepare_to_fill(array->data, element_size * count);
    return array;
}

/* All the room is advised, as realloc cannot move a mapping of which only a part is. */
GArray *hl_array_extend(GArray *array, guint count)
{
    g_array_set_size(array, array->len + count);
    if ((gsize)array->len * g_array_get_element_size(array) >= MANY_HUGE_PAGES * HUGE_PAGE_SIZE)
        hl_prepare_to_fill(array->data, malloc_usable_size(array->data));
    return array;
}

static guint64 key_at(const GArray *array, gsize size, guint index)
{
    return *(const guint64 *)(array->data + index * size);
}

static void sort_few(Entry *entries, guint count)
{
    for (guint i = 1; i < count; i++) {
        Entry entry = entries[i];
        guint place = i;
        for (; place > 0 && entries[place - 1].key > entry.key; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

/* How many low bits it takes to tell the keys apart. */
static guint count_varying_bits(const Entry *entries, guint count)
{
    guint64 varying = 0;
    for (guint i = 1; i < count; i++)
        varying |= entries[i].key ^ entries[0].key;
    return varying ? 64 - (guint)__builtin_clzll(varying) : 0;
}

/* `spare` has room for as many entries. Each level uses up some bits of the keys, which bounds the recursion.
 */
static void sort_entries(Entry *entries, Entry *spare, guint count)
{
    guint varying_bits = count > FEW ? count_varying_bits(entries, count) : 0;
    if (varying_bits == 0) {
        sort_few(entries, count);
        return;
    }
    guint digit_bits = MIN(MIN(varying_bits, MOST_DIGIT_BITS), g_bit_storage(count) - 1);
    guint shift = varying_bits - digit_bits;
    guint mask = (1U << digit_bits) - 1;
    /* For each digit, where its next entry goes. In the end that is where its bucket ends. */
    g_autofree guint *places = g_new0(guint, mask + 2);
    for (guint i = 0; i < count; i++)
        places[(entries[i].key >> shift & mask) + 1]++;
    for (guint digit = 1; digit <= mask; digit++)
        places[digit] += places[digit - 1];
    for (guint i = 0; i < count; i++)
        spare[places[entries[i].key >> shift & mask]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (guint digit = 0, start = 0; digit <= mask; start = places[digit++])
        if (places[digit] - start > 1)
            sort_entries(entries + start, spare, places[digit] - start);
}

/* Moves the element at `origins[i]` to place i, cycle by cycle. A second array would be simpler, but fresh
 * memory costs more than the sort. A place that is its own origin is done. */
static void permute(GArray *array, gsize size, guint *origins)
{
    g_autofree char *first = g_malloc(size);
    for (guint start = 0; start < array->len; start++) {
        if (origins[start] == start)
            continue;
        memcpy(first, array->data + start * size, size);
        guint ahead = start;
        for (guint i = 0; i < MOVES_AHEAD; i++)
            ahead = origins[ahead];
        for (guint place = start, from; (from = origins[place]) != place; place = from) {
            ahead = origins[ahead];
            __builtin_prefetch(array->data + ahead * size);
            __builtin_prefetch(array->data + ahead * size + size - 1);
            memcpy(array->data + place * size, from == start ? first : array->data + from * size, size);
            origins[place] = place;
        }
    }
}

static void sort_keys(GArray *array, gsize size)
{
    guint count = array->len;
    g_autofree Entry *entries = g_new(Entry, 2 * (gsize)count);
    hl_prepare_to_fill(entries, 2 * sizeof(Entry) * count);
    for (guint i = 0; i < count; i++)
        entries[i] = (Entry){key_at(array, size, i), i};
    sort_entries(entries, entries + count, count);
    /* In the room of the spare entries. Each step of a cycle waits for the last, so they should be small. */
    guint *origins = (void *)(entries + count);
    for (guint i = 0; i < count; i++)
        origins[i] = entries[i].index;
    permute(array, size, origins);
}

static int compare_through(gconstpointer a, gconstpointer b, gpointer compare)
{
    return (*(GCompareFunc *)compare)(a, b);
}

void hl_array_sort(GArray *array, GCompareFunc tie)
{
    gsize size = g_array_get_element_size(array);
    guint in_order = 1;
    while (in_order < array->len && key_at(array, size, in_order - 1) <= key_at(array, size, in_order))
        in_order++;
    if (in_order < array->len)
        sort_keys(array, size);
    for (guint start = 0, end = 1; tie && start < array->len; start = end++) {
        while (end < array->len && key_at(array, size, end) == key_at(array, size, start))
            end++;
        /* Its successor is newer than the oldest GLib that we support. */
        G_GNUC_BEGIN_IGNORE_DEPRECATIONS
        if (end - start > 1)
            g_qsort_with_data(array->data + start * size, (gint)(end - start), size, compare_through,
                              (gpointer)&tie);
        G_GNUC_END_IGNORE_DEPRECATIONS
    }
}
