/* Steps by a module's rows, else by frame pointers, else by a guess. */
#include "process/unwinder.h"

#include "module/jit/jit.h"
#include "process/frame_pointer.h"
#include "unwind/policy.h"

typedef enum { ROW_UNSOUGHT, ROW_FOUND, ROW_ABSENT } RowState;

typedef struct {
    HlUnwindRow row;
    RowState state;
    gboolean is_fiber_entry; /* if a frame returns to just after this address */
} CachedRow;

void hl_unwinder_init(HlUnwinder *unwinder, const HlProfile *profile)
{
    *unwinder = (HlUnwinder){hl_array_new(guint32), profile, hl_array_new(CachedRow), hl_array_new(guint32)};
}

void hl_unwinder_clear(HlUnwinder *unwinder)
{
    g_array_unref(unwinder->locations);
    g_array_unref(unwinder->rows);
    g_array_unref(unwinder->first_locations);
}

/* JITs put return addresses of their own making on the stack, so only the code of files is judged. */
static gboolean is_fiber_entry(HlModule *module, guint64 address, const HlUnwindRow *row)
{
    const HlFrameRegisters *registers = module->arch ? module->arch->registers : NULL;
    if (!registers || !hl_may_be_fiber_entry(registers, row))
        return FALSE;
    g_autofree char *runtime = hl_jit_runtime_of(module);
    HlRange before = {address + 1 - HL_LONGEST_CALL, address + 1};
    return !runtime && hl_is_fiber_entry(registers, module->ops->bytes(module, before));
}

static const CachedRow *look_up(HlUnwinder *unwinder, guint32 id)
{
    if (id >= unwinder->rows->len)
        g_array_set_size(unwinder->rows, id + 1);
    CachedRow *cached = hl_at(unwinder->rows, CachedRow, id);
    if (cached->state != ROW_UNSOUGHT)
        return cached;
    cached->state = ROW_ABSENT;
    const HlLocation *location = hl_at(unwinder->profile->locations, HlLocation, id);
    HlModule *module =
        location->module == HL_NO_ID ? NULL : unwinder->profile->modules->pdata[location->module];
    if (!module || !module->ops->unwind_row)
        return cached;
    gboolean is_found = module->ops->unwind_row(module, location->address, &cached->row);
    cached->state = is_found ? ROW_FOUND : ROW_ABSENT;
    cached->is_fiber_entry = is_fiber_entry(module, location->address, is_found ? &cached->row : NULL);
    return cached;
}

static void use_copy(HlWalk *walk, HlStackCopy copy)
{
    walk->stack = copy.bytes;
    walk->stack_address = copy.address;
}

/* A signal frame leads to another stack if its handler ran on an alternate one. FALSE if there is no copy of
 * that stack. */
static gboolean follow_to_interrupted_stack(const HlUnwinder *unwinder, HlWalk *walk)
{
    guint64 sp = walk->values[walk->registers->sp];
    if (sp - unwinder->interrupted.address < unwinder->interrupted.bytes.size)
        use_copy(walk, unwinder->interrupted);
    return sp - walk->stack_address < walk->stack.size;
}

static HlModule *find_code(gpointer data, guint64 address, guint64 *inside)
{
    const HlUnwinder *unwinder = data;
    guint32 id = unwinder->locate(unwinder->data, address, FALSE);
    const HlLocation *location = id == HL_NO_ID ? NULL : hl_at(unwinder->profile->locations, HlLocation, id);
    if (!location || location->module == HL_NO_ID)
        return NULL;
    *inside = location->address;
    return unwinder->profile->modules->pdata[location->module];
}

/* Steps by the row, also where that needs a frame pointer that the walk never had. */
static HlStep step_to_caller(HlUnwinder *unwinder, HlWalk *walk, const HlUnwindRow *row)
{
    HlStep step = hl_walk_step(walk, row);
    guint8 fp = walk->registers->fp;
    guint64 value;
    if (step != HL_STEP_LOST || row->cfa.kind != HL_RULE_REGISTER_PLUS || row->cfa.reg != fp ||
        hl_walk_get(walk, fp, &value))
        return step;
    step = hl_recover_frame_pointer(walk, row, find_code, unwinder);
    return step == HL_STEP_CALLER ? hl_walk_step(walk, row) : step;
}

/* Whether the frame at `cached`, which is not yet among the locations, is the start-up code that called
 * `main`. */
static gboolean is_caller_of_main(const HlUnwinder *unwinder, const CachedRow *cached)
{
    if (unwinder->locations->len == 0)
        return FALSE;
    guint32 id = *hl_last(unwinder->locations, guint32);
    gboolean callee_has_row = hl_at(unwinder->rows, CachedRow, id)->state == ROW_FOUND;
    if (!hl_may_be_caller_of_main(cached->state == ROW_FOUND, callee_has_row))
        return FALSE;
    const HlLocation *callee = hl_at(unwinder->profile->locations, HlLocation, id);
    HlModule *module = unwinder->profile->modules->pdata[callee->module];
    return module->ops->is_in_main && module->ops->is_in_main(module, callee->address);
}

/* Appends the walk's locations. Where there is no row, it follows frame pointers. */
static HlStep walk_on(HlUnwinder *unwinder, HlWalk *walk)
{
    HlUnwindRow frame_pointer = hl_unwind_row_frame_pointer(walk->registers);
    HlStep step = HL_STEP_CALLER;
    gboolean has_copy = TRUE;
    guint64 address = 0;
    guint32 location = HL_NO_ID;
    const CachedRow *cached = NULL;
    while (step == HL_STEP_CALLER && unwinder->locations->len < HL_MAX_FRAMES) {
        /* In a recursion, a frame often has the address of the one before. */
        if (!cached || hl_walk_address(walk) != address) {
            address = hl_walk_address(walk);
            location = unwinder->locate(unwinder->data, address, unwinder->locations->len == 0);
            if (location == HL_NO_ID)
                return HL_STEP_LOST;
            cached = look_up(unwinder, location);
        }
        if (cached->is_fiber_entry && !walk->is_interrupted)
            return HL_STEP_FIBER_ENTRY;
        if (cached->state != ROW_FOUND && is_caller_of_main(unwinder, cached))
            return HL_STEP_END;
        g_array_append_val(unwinder->locations, location);
        const HlUnwindRow *row = cached->state == ROW_FOUND ? &cached->row : &frame_pointer;
        step = has_copy ? step_to_caller(unwinder, walk, row) : HL_STEP_OUT_OF_COPY;
        if (step == HL_STEP_CALLER && row->is_signal_frame)
            has_copy = follow_to_interrupted_stack(unwinder, walk);
    }
    unwinder->ran_out |= step == HL_STEP_OUT_OF_COPY;
    return step;
}

/* Leaves only the leaf if it fails. */
static bool walk_from_guess(void *data, HlWalk *caller)
{
    HlUnwinder *unwinder = data;
    HlStep step = walk_on(unwinder, caller);
    if (hl_confirms_guess(step, unwinder->locations->len - 1))
        return true;
    g_array_set_size(unwinder->locations, 1);
    return false;
}

static gboolean walk_from_leaf(HlUnwinder *unwinder, const HlWalk *leaf)
{
    GArray *locations = g_array_set_size(unwinder->locations, 0);
    unwinder->ran_out = FALSE;
    HlWalk walk = *leaf;
    HlStep step = walk_on(unwinder, &walk);
    if (locations->len == 1) {
        gboolean has_row = look_up(unwinder, *hl_at(locations, guint32, 0))->state == ROW_FOUND;
        if (hl_should_guess_past_leaf(step, has_row) && hl_guess_past_leaf(leaf, walk_from_guess, unwinder))
            return TRUE;
    }
    return hl_is_whole_stack(step);
}

static void swap_locations(HlUnwinder *unwinder)
{
    GArray *locations = unwinder->locations;
    unwinder->locations = unwinder->first_locations;
    unwinder->first_locations = locations;
}

static gboolean starts_with(const GArray *locations, const GArray *start)
{
    return locations->len >= start->len &&
           memcmp(locations->data, start->data, start->len * sizeof(guint32)) == 0;
}

/* Walks again from the leaf, over larger copies. They are of a later moment than the leaf's own copy, so they
 * are believed only if they give the same frames as far as that one reached. */
static gboolean walk_again(HlUnwinder *unwinder, const HlWalk *leaf, HlMoreStack *more)
{
    const HlStackCopies *copies = more->fetch(more->data);
    more->outcome = HL_MORE_STACK_UNAVAILABLE;
    if (!copies)
        return FALSE;
    HlWalk walk = *leaf;
    if (copies->current.bytes.size > leaf->stack.size)
        use_copy(&walk, copies->current);
    unwinder->interrupted = copies->interrupted;
    swap_locations(unwinder);
    gboolean is_whole = walk_from_leaf(unwinder, &walk);
    if (!starts_with(unwinder->locations, unwinder->first_locations)) {
        swap_locations(unwinder);
        return FALSE;
    }
    more->outcome = !is_whole && unwinder->ran_out ? HL_MORE_STACK_EXHAUSTED : HL_MORE_STACK_USED;
    return is_whole;
}

gboolean hl_unwind(HlUnwinder *unwinder, const HlWalk *leaf, HlMoreStack *more, HlLocateFunc locate,
                   gpointer data)
{
    unwinder->locate = locate;
    unwinder->data = data;
    unwinder->interrupted = (HlStackCopy){0};
    if (walk_from_leaf(unwinder, leaf))
        return TRUE;
    return unwinder->ran_out && more && walk_again(unwinder, leaf, more);
}
