/* Runs a tool, such as a compiler or objdump, to its end. */
#pragma once

#include "base/sink.h"

typedef enum {
    HL_STREAM_CAPTURE,
    HL_STREAM_SHOW, /* on our standard error: standard output is for results */
    HL_STREAM_DISCARD,
} HlStream;

/* Only `argv` is needed. */
typedef struct {
    const char *const *argv;  /* a first word without a slash is looked for on PATH */
    char *const *environment; /* NULL for our own */
    const char *folder;       /* NULL for our own */
    GBytes *input;            /* NULL for /dev/null */
    HlStream out;
    HlStream err;
    guint64 timeout; /* nanoseconds until it is killed; 0 for never */
} HlSpawn;

typedef struct {
    GString *out; /* empty unless captured */
    GString *err;
    int status; /* as a shell would report it */
} HlSpawned;

/* NULL if the tool does not exist (HL_ERROR_NOT_FOUND), does not start (HL_ERROR_CANNOT_RUN) or runs out of
 * time. The command is said to `sink`, which may be NULL, for -v. */
HlSpawned *hl_spawn(const HlSpawn *spawn, HlSink *sink, GError **error);

/* The same, but a status other than 0 is an error too, which quotes what was captured of standard error. */
HlSpawned *hl_spawn_checked(const HlSpawn *spawn, HlSink *sink, GError **error);

void hl_spawned_free(HlSpawned *spawned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSpawned, hl_spawned_free)

/* Adds one formatted word to a command that is being built. */
void hl_add_word(GStrvBuilder *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds all of `more`, which may be NULL. */
void hl_add_words(GStrvBuilder *words, char *const *more);
