/* The builds and numbers that .hotloupe/ keeps of one program, to compare later builds with. */
#pragma once

#include "bench/measurement.h"
#include "target/target.h"

typedef struct HlBaselineStore HlBaselineStore;

/* What a program is compared with: a build that was kept, or that of another commit. */
typedef struct {
    HlProgram *program;   /* the old build, to be run as the new one is; NULL if there is only `record` */
    const char *obstacle; /* why */
    /* The old build has under `old_root` what the new one has under `new_root`, where "" is the root. */
    char *new_root;
    char *old_root;
    struct json_object *record; /* of a build that was kept, whose `old_root` is a scratch folder; or NULL */
} HlBaseline;

/* `key` holds the words that tell this program from others. A copy of the build is taken now, unless the
 * program is an interpreter or a tool, whose file says nothing of what it does. Borrows the program. */
HlBaselineStore *hl_baseline_store_open(char *const *key, const HlProgram *program, gboolean is_tool,
                                        GError **error);
void hl_baseline_store_free(HlBaselineStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBaselineStore, hl_baseline_store_free)

/* Whether it has taken that copy. */
gboolean hl_baseline_store_has_build(const HlBaselineStore *store);

/* Adds copies of the other files that the build has loaded; see loads.h. */
gboolean hl_baseline_store_add_files(HlBaselineStore *store, GHashTable *loads, GError **error);

/* The one saved as `name`. With NULL, the last other build that was measured, and then NULL with no error
 * means that there is none. */
HlBaseline *hl_baseline_store_find(const HlBaselineStore *store, const char *name, GError **error);

/* Makes this build the last one measured, and saves it as `name` too unless that is NULL. `sources` are those
 * of edits.h, and are taken. */
gboolean hl_baseline_store_keep(const HlBaselineStore *store, GPtrArray *results, struct json_object *sources,
                                const char *name, GError **error);

/* The old build's file in the place of today's at `path`, or NULL. */
char *hl_baseline_counterpart(const HlBaseline *baseline, const char *path);

/* Whether the file at `path`, which the old build has mapped, is not known to be as it was in that build. */
gboolean hl_baseline_lacks_file(const HlBaseline *baseline, const char *path);

/* The names of the results whose numbers are stored. The caller unrefs the array. */
GPtrArray *hl_baseline_stored_names(const HlBaseline *baseline);

/* Gives the result the stored timings of its name, and summarises it. FALSE if there are none by that clock.
 */
gboolean hl_baseline_fill_result(const HlBaseline *baseline, HlResult *result, HlClock clock);

/* The `sources` that it was kept with, or NULL. */
struct json_object *hl_baseline_sources(const HlBaseline *baseline);

void hl_baseline_free(HlBaseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBaseline, hl_baseline_free)
