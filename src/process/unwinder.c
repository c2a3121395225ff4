/* Steps by a module's rows, else by frame pointers, else by a guess. */
#include "process/unwinder.h"

#define MAX_FRAMES 16384
#define MAX_UNDECLARED_PUSHES 7

typedef enum { ROW_UNSOUGHT, ROW_FOUND, ROW_ABSENT } RowState;

typedef struct {
    HlUnwindRow row;
    RowState state;
} CachedRow;

void hl_unwinder_init(HlUnwinder *unwinder, const HlProfile *profile)
{
    *unwinder = (HlUnwinder){hl_array_new(guint32), profile, hl_array_new(CachedRow)};
}

void hl_unwinder_clear(HlUnwinder *unwinder)
{
    g_array_unref(unwinder->locations);
    g_array_unref(unwinder->rows);
}

static const HlUnwindRow *row_of(HlUnwinder *unwinder, guint32 id)
{
    if (id >= unwinder->rows->len)
        g_array_set_size(unwinder->rows, id + 1);
    CachedRow *cached = hl_at(unwinder->rows, CachedRow, id);
    if (cached->state == ROW_UNSOUGHT) {
        const HlLocation *location = hl_at(unwinder->profile->locations, HlLocation, id);
        HlModule *module =
            location->module == HL_NO_ID ? NULL : unwinder->profile->modules->pdata[location->module];
        gboolean found = module && module->ops->unwind_row &&
                         module->ops->unwind_row(module, location->address, &cached->row);
        cached->state = found ? ROW_FOUND : ROW_ABSENT;
    }
    return cached->state == ROW_FOUND ? &cached->row : NULL;
}

/* Appends the walk's locations. Where there is no row, it follows frame pointers. */
static HlStep walk_on(HlUnwinder *unwinder, HlWalk *walk)
{
    HlUnwindRow frame_pointer = hl_unwind_row_frame_pointer(walk->registers);
    HlStep step = HL_STEP_CALLER;
    while (step == HL_STEP_CALLER && unwinder->locations->len < MAX_FRAMES) {
        guint32 location =
            unwinder->locate(unwinder->data, hl_walk_address(walk), unwinder->locations->len == 0);
        if (location == HL_NO_ID)
            return HL_STEP_LOST;
        const HlUnwindRow *row = row_of(unwinder, location);
        g_array_append_val(unwinder->locations, location);
        step = hl_walk_step(walk, row ? row : &frame_pointer);
    }
    return step;
}

/* Hand-written code, glibc's among it, may push registers without saying so. Its return address is then
 * a few words up, and any word below that may be its caller's frame pointer; a guess counts only if the
 * walk from there reaches the thread's entry. */
static HlStep guess_past_leaf(HlUnwinder *unwinder, const HlWalk *leaf)
{
    HlUnwindRow row = hl_unwind_row_at_entry(leaf->registers);
    HlRule unpushed = row.fp;
    for (int pushed = 0; pushed <= MAX_UNDECLARED_PUSHES; pushed++, row.cfa.offset += 8) {
        for (int slot = 0; slot <= pushed; slot++) {
            row.fp = slot ? (HlRule){.kind = HL_RULE_AT_CFA, .offset = -8 * (slot + 1)} : unpushed;
            HlWalk walk = *leaf;
            if (hl_walk_step(&walk, &row) == HL_STEP_CALLER && walk_on(unwinder, &walk) == HL_STEP_END)
                return HL_STEP_END;
            g_array_set_size(unwinder->locations, 1);
        }
    }
    return HL_STEP_LOST;
}

gboolean hl_unwind(HlUnwinder *unwinder, const HlWalk *leaf, HlLocateFunc locate, gpointer data)
{
    unwinder->locate = locate;
    unwinder->data = data;
    GArray *locations = g_array_set_size(unwinder->locations, 0);
    HlWalk walk = *leaf;
    HlStep step = walk_on(unwinder, &walk);
    if (step != HL_STEP_END && locations->len == 1 &&
        (step == HL_STEP_LOST || !row_of(unwinder, *hl_at(locations, guint32, 0))))
        step = guess_past_leaf(unwinder, leaf);
    return step == HL_STEP_END;
}
