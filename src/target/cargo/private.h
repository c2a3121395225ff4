/* What the parts of the Cargo target share. */
#pragma once

#include "base/spawn.h"
#include "target/cargo/helper.h"
#include "target/kind.h"
#include "target/members.h"

/* An HlUnit's detail. The strings belong to the metadata or the request. */
typedef struct {
    HlCargoKind kind;
    const char *name;     /* may be NULL for a library */
    const char *spec;     /* for Cargo's -p; may be NULL */
    json_object *package; /* NULL where the workspace has no such thing, and Cargo is left to answer */
    json_object *target;
} HlCargoUnit;

/* An HlTarget's state. */
typedef struct {
    char *folder; /* in which Cargo runs, and so finds its configuration and toolchain */
    char *toolchain;
    GStrv rustc_flags;
    json_object *metadata;
    GPtrArray *owned;
} HlCargo;

/* "bin", "lib", ... */
const char *hl_cargo_kind_name(HlCargoKind kind);

/* `cargo COMMAND`, with the options that every command takes. */
GStrvBuilder *hl_cargo_command(const HlTarget *target, const char *command);

/* Runs the command, with Cargo's messages passed through. If it fails, the error is `failure`. */
HlSpawned *hl_cargo_run(const HlTarget *target, GStrvBuilder *command, char *const *environment,
                        const char *failure, GError **error);

/* Adds the units that the request selects. FALSE with no error if its file is no part of the project. */
gboolean hl_cargo_select(HlTarget *target, GError **error);

/* Readies `profile` for a build that follows the recipe's `inlining`, and fills in `members` for the wrapper.
 * `clean` is `cargo clean` for that profile, without packages. */
gboolean hl_cargo_set_inlining(const HlTarget *target, HlRecipe recipe, const char *profile,
                               GStrvBuilder *clean, HlMemberFlags *members, GError **error);

HlProgram *hl_cargo_build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error);
