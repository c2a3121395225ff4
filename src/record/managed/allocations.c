/* Keeps an account for each stack, once for the ticks and once for the samples. */
#include "record/managed/allocations.h"

#include "module/clr/assembly.h"
#include "module/clr/methods.h"
#include "module/clr/names.h"
#include "profile/managed.h"

#include <math.h>

enum { ALLOCATION_TICK = 10, ALLOCATION_SAMPLED = 303 };

#define LARGE_OBJECT_HEAP 1

/* A runtime that takes samples has taken one by then. */
#define MANY_TICKS 20

/* The runtime records no more frames than this. */
#define DEEPEST_STACK 100

typedef struct {
    guint32 stack;
    double bytes;
    double large_bytes;
    double counts[HL_HEAP_CLASSES]; /* of objects, by their size */
    guint64 largest;
} Account;

typedef struct {
    GArray *accounts;
    HlIdMap indexes; /* by stack */
    double bytes;
    guint64 events;
} Ledger;

/* The object that an event is about. */
typedef struct {
    guint64 size;
    gboolean is_large;
} Object;

struct HlManagedAllocations {
    HlMachine *machine;
    guint32 pid;
    Ledger ticks;
    Ledger samples;
    GHashTable *type_kinds;     /* of all loaded assemblies; see hl_assembly_list_types */
    GHashTable *type_locations; /* the location plus one, by the runtime's name for a type */
};

HlManagedAllocations *hl_managed_allocations_new(HlMachine *machine, guint32 pid)
{
    HlManagedAllocations *allocations = g_new(HlManagedAllocations, 1);
    *allocations = (HlManagedAllocations){machine,
                                          pid,
                                          {hl_array_new(Account)},
                                          {hl_array_new(Account)},
                                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return allocations;
}

static void clear_ledger(Ledger *ledger)
{
    g_array_unref(ledger->accounts);
    hl_id_map_clear(&ledger->indexes);
}

void hl_managed_allocations_free(HlManagedAllocations *allocations)
{
    clear_ledger(&allocations->ticks);
    clear_ledger(&allocations->samples);
    g_hash_table_unref(allocations->type_kinds);
    g_hash_table_unref(allocations->type_locations);
    g_free(allocations);
}

/* A struct or an enum is on the heap by itself only if it was boxed. */
static gboolean is_boxed(const HlManagedAllocations *allocations, const char *type, const char *spelled)
{
    g_autofree char *definition = g_strndup(type, strcspn(type, "["));
    guint kinds = GPOINTER_TO_UINT(g_hash_table_lookup(allocations->type_kinds, definition));
    return kinds == HL_VALUE_TYPE && !g_str_has_suffix(spelled, "]");
}

static guint32 locate_type(HlManagedAllocations *allocations, const char *type)
{
    guint32 known = GPOINTER_TO_UINT(g_hash_table_lookup(allocations->type_locations, type));
    if (known)
        return known - 1;
    g_autofree char *spelled = hl_managed_type_name(type);
    guint32 location = hl_profile_intern_allocated_type(hl_machine_profile(allocations->machine), spelled,
                                                        is_boxed(allocations, type, spelled));
    g_hash_table_insert(allocations->type_locations, g_strdup(type), GUINT_TO_POINTER(location + 1));
    return location;
}

static guint32 intern_stack(HlManagedAllocations *allocations, const HlClrEvent *event, const char *type)
{
    HlMachine *machine = allocations->machine;
    HlProfile *profile = hl_machine_profile(machine);
    hl_machine_set_time(machine, allocations->pid, event->time);
    gsize depth = event->stack.size / event->pointer_size;
    guint32 stack = HL_NO_ID;
    if (depth >= DEEPEST_STACK) {
        stack = hl_machine_truncated_root(machine);
        profile->run.truncated++;
    }
    while (depth-- > 0) {
        HlCursor frame = hl_cursor_at(event->stack, depth * event->pointer_size);
        guint64 return_address = hl_cursor_uint(&frame, event->pointer_size);
        stack = hl_profile_intern_stack(profile, stack,
                                        hl_machine_locate(machine, allocations->pid, return_address - 1));
    }
    return hl_profile_intern_stack(profile, stack, locate_type(allocations, type));
}

/* The object stands for `bytes` in all. */
static void book(Ledger *ledger, guint32 stack, const Object *object, double bytes)
{
    guint32 index = hl_id_map_intern(&ledger->indexes, stack, ledger->accounts->len);
    if (index == ledger->accounts->len)
        hl_push(ledger->accounts, Account, stack);
    Account *account = hl_at(ledger->accounts, Account, index);
    guint class = 0;
    while (class + 1 < HL_HEAP_CLASSES && object->size > hl_heap_size_limits[class])
        class ++;
    account->bytes += bytes;
    account->large_bytes += object->is_large ? bytes : 0;
    account->counts[class] += bytes / (double)object->size;
    account->largest = MAX(account->largest, object->size);
    ledger->events++;
}

static void take_tick(HlManagedAllocations *allocations, const HlClrEvent *event)
{
    HlCursor payload = event->payload;
    hl_cursor_u32(&payload); /* the amount, in 32 bits */
    Object object = {.is_large = hl_cursor_u32(&payload) == LARGE_OBJECT_HEAP};
    hl_cursor_u16(&payload); /* the runtime's id */
    double amount = (double)hl_cursor_u64(&payload);
    hl_cursor_skip(&payload, event->pointer_size); /* the type's id */
    g_autofree char *type = hl_clr_take_text(&payload);
    hl_cursor_skip(&payload, 4 + event->pointer_size); /* which heap, and where */
    object.size = hl_cursor_u64(&payload);
    if (payload.failed || object.size == 0)
        return;
    allocations->ticks.bytes += amount;
    if (allocations->samples.events == 0)
        book(&allocations->ticks, intern_stack(allocations, event, type), &object, amount);
}

static void take_sample(HlManagedAllocations *allocations, const HlClrEvent *event)
{
    HlCursor payload = event->payload;
    Object object = {.is_large = hl_cursor_u32(&payload) == LARGE_OBJECT_HEAP};
    hl_cursor_skip(&payload, 2 + event->pointer_size); /* the runtime's id, and the type's */
    g_autofree char *type = hl_clr_take_text(&payload);
    hl_cursor_skip(&payload, event->pointer_size); /* its address */
    object.size = hl_cursor_u64(&payload);
    if (payload.failed || object.size == 0)
        return;
    double chance = -expm1(-(double)object.size / HL_MANAGED_SAMPLE_PERIOD);
    double bytes = (double)object.size / chance;
    allocations->samples.bytes += bytes;
    book(&allocations->samples, intern_stack(allocations, event, type), &object, bytes);
}

void hl_managed_allocations_take(HlManagedAllocations *allocations, const HlClrEvent *event)
{
    guint64 module;
    g_autofree char *path = hl_clr_loaded_module(event, &module);
    g_autoptr(HlAssembly) assembly = path && g_path_is_absolute(path) ? hl_assembly_open(path) : NULL;
    if (assembly)
        hl_assembly_list_types(assembly, allocations->type_kinds);
    else if (event->id == ALLOCATION_TICK)
        take_tick(allocations, event);
    else if (event->id == ALLOCATION_SAMPLED)
        take_sample(allocations, event);
}

static void report_account(const Account *account, double scale, HlProfile *profile)
{
    HlHeapShape shape = {account->largest};
    double objects = 0;
    for (guint i = 0; i < HL_HEAP_CLASSES; i++) {
        shape.sizes[i] = (guint64)MIN(round(scale * account->counts[i]), G_MAXINT64);
        objects += (double)shape.sizes[i];
    }
    const double values[] = {round(scale * account->bytes), MAX(1, objects),
                             round(scale * account->large_bytes)};
    hl_profile_add_sample(profile, (HlSample){0, account->stack, HL_NO_ID}, values);
    hl_heap_add_stack(profile->heap, account->stack, &shape);
}

gboolean hl_managed_allocations_may_be_biased(const HlManagedAllocations *allocations)
{
    return allocations->samples.events == 0 && allocations->ticks.events >= MANY_TICKS;
}

void hl_managed_allocations_report(const HlManagedAllocations *allocations, HlProfile *profile)
{
    const Ledger *ledger = allocations->samples.events > 0 ? &allocations->samples : &allocations->ticks;
    double scale = allocations->ticks.bytes > 0 ? allocations->ticks.bytes / ledger->bytes : 1;
    for (guint i = 0; i < ledger->accounts->len; i++)
        report_account(hl_at(ledger->accounts, Account, i), scale, profile);
    profile->run.samples += ledger->events;
}
