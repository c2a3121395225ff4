/* The collector of .NET's managed heap. It loads no agent, and only reads the runtime's own events. */
#pragma once

#include "record/recorder.h"

typedef struct HlManagedCollector HlManagedCollector;

HlManagedCollector *hl_managed_collector_new(void);
void hl_managed_collector_free(HlManagedCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlManagedCollector, hl_managed_collector_free)

/* For a program that runs on .NET. */
extern const HlCollector hl_managed_collector;
