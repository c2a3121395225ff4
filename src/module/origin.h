/* Tells the user's own code from libraries' and the toolchain's. */
#pragma once

#include "base/settings.h"
#include "module/function.h"

/* What is known of the module in which a function lies. */
typedef struct {
    const char *path;
    gboolean is_executable;
    gboolean has_own_source;
    const char *main_crate; /* of a Rust program, or NULL */
    const char *go_root; /* of a Go program: what precedes `fmt/print.go`, empty after -trimpath; else NULL */
    GStrv include;       /* the settings own.include and own.exclude */
    GStrv exclude;
} HlOriginFacts;

/* By its place alone; never HL_ORIGIN_PROGRAM. */
HlOrigin hl_origin_of_source(const char *path);

/* Where a package manager installs files, which it replaces and never rewrites. */
gboolean hl_is_in_system_folder(const char *path);

/* Such a file, or a part of a toolchain or a runtime wherever it lies. */
gboolean hl_is_system_module(const char *path);

HlOrigin hl_origin_of(const HlFunction *function, const HlOriginFacts *facts);
