/* Turns what the user named as TARGET into a program. */
#pragma once

#include "base/context.h"

typedef enum { HL_PURPOSE_LIST, HL_PURPOSE_RUN } HlPurpose;

typedef struct {
    const char *name;       /* TARGET as typed */
    char *const *arguments; /* for the program; may be NULL */
    HlPurpose purpose;
} HlTargetRequest;

typedef struct {
    char *path; /* the file to execute, or to list */
    GStrv argv;
    GStrv environment; /* NULL for our own */
    char *folder;      /* to run in; NULL for our own */
    char *command;     /* how the run is called in a recording */
} HlProgram;

HlProgram *hl_target_resolve(const HlTargetRequest *request, const HlContext *context, GError **error);

void hl_program_free(HlProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProgram, hl_program_free)
