/* A radix sort: symbols and line tables are large, and a comparison through a pointer costs more than a pass.
 */
#include "base/arrays.h"

#define DIGIT_BITS 8
#define DIGITS (1U << DIGIT_BITS)
#define FEW 48

typedef struct {
    guint64 key;
    guint index;
} Entry;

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

static void sort_by_digit(const Entry *from, Entry *to, guint count, guint shift)
{
    guint places[DIGITS + 1] = {0};
    for (guint i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS + 1]++;
    for (guint digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (guint i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static void sort_keys(GArray *array, gsize size)
{
    guint count = array->len;
    g_autofree Entry *room = g_new0(Entry, 2 * (gsize)count);
    Entry *entries = room;
    guint64 varying = 0;
    for (guint i = 0; i < count; i++) {
        entries[i] = (Entry){key_at(array, size, i), i};
        varying |= entries[i].key ^ entries[0].key;
    }
    if (count <= FEW)
        sort_few(entries, count);
    for (guint shift = 0; count > FEW && shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        Entry *spare = entries == room ? room + count : room;
        sort_by_digit(entries, spare, count, shift);
        entries = spare;
    }
    g_autofree char *unsorted = g_memdup2(array->data, count * size);
    for (guint i = 0; i < count; i++)
        memcpy(array->data + i * size, unsorted + entries[i].index * size, size);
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
