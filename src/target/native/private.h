/* What the parts of the target for CMake and Meson projects share.
 *
 * The build system is asked, and never imitated. It configures a folder of our own with the options of the
 * user's build folder, and then describes its products. */
#pragma once

#include "base/spawn.h"
#include "target/kind.h"
#include "target/members.h"

/* In the order in which they are searched for a function. */
typedef enum { HL_PRODUCT_PROGRAM, HL_PRODUCT_SHARED, HL_PRODUCT_STATIC, HL_PRODUCT_KINDS } HlProductKind;

/* What CMake and Meson call a target. */
typedef struct {
    char *name;
    char *goal; /* how the build tool is asked for it */
    char *path;
    HlProductKind kind;
    GStrv sources;       /* absolute paths */
    gboolean is_foreign; /* it is of a dependency that is built along */
} HlProduct;

typedef struct {
    const char *root;
    const char *folder;      /* ours */
    const char *user_folder; /* the user's build folder, or NULL */
    const char *preset;      /* that the user named, or NULL */
    char *const *flags;      /* more for the compilers */
    HlSink *sink;
} HlConfiguration;

typedef struct {
    const char *name;
    const char *manifest;
    /* Whether a manifest with this text starts a project. */
    gboolean (*is_top)(const char *text);
    /* 0 if `folder` is no build folder of the project at `root`; 2 if it is an optimised one; else 1. */
    guint (*rate_folder)(const char *folder, const char *root);
    /* Does nothing if the folder is configured so already. */
    gboolean (*configure)(const HlConfiguration *configuration, GError **error);
    /* Appends HlProduct. */
    gboolean (*list_products)(const HlConfiguration *configuration, GArray *products, GError **error);
} HlBuildSystem;

extern const HlBuildSystem hl_cmake;
extern const HlBuildSystem hl_meson;

/* folders.c */

/* The top folder of the project that `name` is or lies in, as a real path; or NULL. */
char *hl_native_find_root(const char *name, const HlBuildSystem **system);

/* The user's newest optimised build folder, or else the newest; or NULL. */
char *hl_native_find_user_folder(const HlBuildSystem *system, const char *root);

/* Our folder for builds that are made with `words`. Makes the one around it, which ignores itself in git. */
char *hl_native_own_folder(const char *parent, char *const *words, GError **error);

/* tools.c */

/* NULL if the file is missing or is no JSON. */
HlDocument *hl_native_read_json(const char *folder, const char *name);

/* Runs a step of the configuration, and shows what it printed if it fails. */
gboolean hl_native_run(const HlConfiguration *configuration, char *const *command, char *const *environment,
                       GError **error);

/* Builds the goals, and shows the progress if there is anything to do. Gives the tool's exit status, or -1.
 */
int hl_native_make(const char *folder, char *const *goals, HlSink *sink, GError **error);

/* A folder is configured anew only if the words that describe its configuration have changed. */
gboolean hl_native_is_configured(const char *folder, char *const *words);
gboolean hl_native_mark_configured(const char *folder, char *const *words, GError **error);

/* select.c: adds the units, which borrow `products`. */
gboolean hl_native_select(HlTarget *target, GArray *products, GError **error);
