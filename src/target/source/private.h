/* What the parts of the source-file target share. */
#pragma once

#include "base/spawn.h"
#include "target/kind.h"

/* An HlTarget's state. The compiler runs in the target's `root`. */
typedef struct {
    GStrv command; /* the compiler and its flags, without input or output */
    gboolean is_cxx;
    GHashTable *inputs; /* the paths that the builds so far have read */
} HlSourceBuild;

/* One run of a compiler, whose result is kept in the cache. */
typedef struct {
    GStrvBuilder *command;
    const char *folder; /* from hl_cache_folder */
    const char *output;
    gboolean is_quiet; /* a failure is then no error, and gives FALSE alone */
} HlCompilation;

/* The folder for what `words` make of the target's file. */
char *hl_cache_folder(const HlTarget *target, char *const *words, GError **error);

/* Runs the compiler, unless nothing that it read has changed. The command must write a rule for make to
 * `folder`/inputs.d. */
gboolean hl_cache_compile(const HlTarget *target, const HlCompilation *compilation, GError **error);

/* The command (without input and output) and its folder, from the compile_commands.json that has `file`;
 * NULL if there is none. That is looked for, unless `compiled_in` names its folder. */
GStrv hl_project_command(const char *file, const char *compiled_in, HlSink *sink, char **folder);

/* These set the state's command, and give the path of what was built. */
gboolean hl_cc_prepare(HlTarget *target, GError **error);
char *hl_cc_build(const HlTarget *target, HlRecipe recipe, GError **error);

gboolean hl_flags_optimise(char *const *words);
