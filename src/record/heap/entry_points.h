/* Recognises the functions of an allocator that is linked into a module, by their symbols. */
#pragma once

#include "module/elf/file.h"
#include "module/module.h"
#include "record/agent/protocol.h"

typedef struct {
    guint64 address;
    const char *name; /* stays in the file */
    HlAllocatorSignature signature;
} HlEntryPoint;

typedef struct {
    GArray *list;        /* HlEntryPoint, one for each address; empty if the file has no allocator */
    gboolean is_known;   /* it is mimalloc, jemalloc or tcmalloc */
    gboolean has_malloc; /* under that very name */
    gboolean has_sanitizer;
} HlEntryPoints;

HlEntryPoints hl_find_entry_points(HlModule *module);

/* The name of a well-known allocator whose messages are among the file's constants, or NULL. */
const char *hl_find_allocator_by_messages(const HlElfFile *file);
