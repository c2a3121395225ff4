/* The builds and numbers that .hotloupe/ keeps of one program, to compare later builds with. */
#pragma once

#include "bench/measurement.h"
#include "target/target.h"

typedef struct HlBaselineStore HlBaselineStore;

typedef struct HlBaseline {
    HlProgram *program;   /* the old build, to be run as the new one is; NULL if it is not whole */
    const char *obstacle; /* why not */
    struct json_object *numbers;
} HlBaseline;

/* `key` holds the words that tell this program from others. A copy of the build is taken now, unless the
 * program is an interpreter or a tool, whose file says nothing of what it does. Borrows the program. */
HlBaselineStore *hl_baseline_store_open(char *const *key, const HlProgram *program, gboolean is_tool,
                                        GError **error);
void hl_baseline_store_free(HlBaselineStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBaselineStore, hl_baseline_store_free)

/* The one saved as `name`. With NULL, the last other build that was measured, and then NULL with no error
 * means that there is none. */
HlBaseline *hl_baseline_store_find(const HlBaselineStore *store, const char *name, GError **error);

/* Makes this build the last one measured, and saves it as `name` too unless that is NULL. */
gboolean hl_baseline_store_keep(const HlBaselineStore *store, GPtrArray *results, const char *name,
                                GError **error);

/* Adds a summarised result with the stored timings of that name; NULL if there are none. */
HlResult *hl_baseline_add_result(const HlBaseline *baseline, HlMeasurement *measurement, const char *name,
                                 const char *variant);

void hl_baseline_free(HlBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBaseline, hl_baseline_free)
