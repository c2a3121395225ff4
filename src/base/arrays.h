/* Typed GArrays, and search in those that are sorted by address. */
#pragma once

#include <glib.h>

#define hl_array_new(type) g_array_new(FALSE, TRUE, sizeof(type))
#define hl_at(array, type, index) (&g_array_index(array, type, index))
#define hl_last(array, type) hl_at(array, type, (array)->len - 1)
#define hl_push(array, type, ...) g_array_append_vals(array, &(type){__VA_ARGS__}, 1)

/* Asks for huge pages, as a fault for each small page of fresh memory costs more than filling it. Less than
 * one huge page is left alone, or small neighbours would add up to one. */
void hl_prepare_to_fill(void *memory, gsize size);

/* An empty array, to which about `count` elements are about to be appended. */
GArray *hl_array_new_to_fill(gsize element_size, guint count);

/* Appends `count` elements of zeros to an array that may grow very large in this way. */
GArray *hl_array_extend(GArray *array, guint count);

/* For comparison functions. */
#define HL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    guint64 start;
    guint64 end;
} HlRange;

static inline gboolean hl_range_has(HlRange range, guint64 address)
{
    return address >= range.start && address < range.end;
}

/* The functions below are for arrays whose elements begin with a guint64 key. */

static inline int hl_compare_keys(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

/* A stable sort by key, and among equal keys by `tie`, which may be NULL. */
void hl_array_sort(GArray *array, GCompareFunc tie);

/* How many elements have a key of at most `key`. */
static inline guint hl_array_rank(GArray *array, guint64 key)
{
    gsize size = g_array_get_element_size(array);
    guint low = 0;
    guint high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const guint64 *)(array->data + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last element with a key of at most `key`, or NULL. */
static inline gpointer hl_array_floor(GArray *array, guint64 key)
{
    guint rank = hl_array_rank(array, key);
    return rank ? array->data + (gsize)(rank - 1) * g_array_get_element_size(array) : NULL;
}

/* For elements that begin with an HlRange: the one that holds `address`, or NULL. */
static inline gpointer hl_array_find_range(GArray *array, guint64 address)
{
    HlRange *range = hl_array_floor(array, address);
    return range && address < range->end ? range : NULL;
}
