/* The builds and numbers that .hotloupe/ keeps of one program, to compare later builds with. */
#pragma once

#include "bench/measurement.h"
#include "target/target.h"

typedef struct HlShelf HlShelf;

typedef struct HlBaseline {
    HlProgram *program;   /* the old build, to be run as the new one is; NULL if it is not whole */
    const char *obstacle; /* why not */
    struct json_object *numbers;
} HlBaseline;

/* `key` holds the words that tell this program from others. A copy of the build is taken now, unless the
 * program is an interpreter or a tool, whose file says nothing of what it does. Borrows the program. */
HlShelf *hl_shelf_open(char *const *key, const HlProgram *program, gboolean is_tool, GError **error);
void hl_shelf_free(HlShelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlShelf, hl_shelf_free)

/* The one saved as `name`. With NULL, the last other build that was measured, and then NULL with no error
 * means that there is none. */
HlBaseline *hl_shelf_find(const HlShelf *shelf, const char *name, GError **error);

/* Makes this build the last one measured, and saves it as `name` too unless that is NULL. */
gboolean hl_shelf_keep(const HlShelf *shelf, GPtrArray *results, const char *name, GError **error);

/* Adds a summarised result with the stored timings of that name; NULL if there are none. */
HlResult *hl_baseline_add_result(const HlBaseline *baseline, HlMeasurement *measurement, const char *name,
                                 const char *variant);

void hl_baseline_free(HlBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBaseline, hl_baseline_free)
