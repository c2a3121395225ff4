/* Estimates what each stack of one .NET process has allocated. The runtime has two events for that:
 *
 * - A *tick* comes whenever about 100 kB more have been allocated. It has the exact amount, so ticks give the
 *   total. Its stack is that of the last object, and a loop with a steady rhythm may always hit the same one.
 * - From .NET 10 on, a *sample* picks each byte with the same small chance, so it has no such bias. But the
 * sum of the samples is off by chance.
 *
 * So where there are samples, they divide the total of the ticks. Otherwise the ticks' own stacks do. */
#pragma once

#include "module/clr/nettrace.h"
#include "process/machine.h"

/* The mean distance between two ticks, and between two samples, in bytes. */
#define HL_MANAGED_SAMPLE_PERIOD 102400

typedef struct HlManagedAllocations HlManagedAllocations;

/* Borrows `machine`, which must follow the process's JIT. */
HlManagedAllocations *hl_managed_allocations_new(HlMachine *machine, guint32 pid);
void hl_managed_allocations_free(HlManagedAllocations *allocations);

/* Takes any event, and uses those that it knows. */
void hl_managed_allocations_take(HlManagedAllocations *allocations, const HlClrEvent *event);

/* Whether the runtime has only ticks. */
gboolean hl_managed_allocations_may_be_biased(const HlManagedAllocations *allocations);

/* Adds the totals so far to the profile and its heap. Its metrics are bytes, objects and large objects. */
void hl_managed_allocations_report(const HlManagedAllocations *allocations, HlProfile *profile);
