/* The memory of a running process, from outside. */
#pragma once

#include "base/arrays.h"

typedef enum {
    HL_AREA_ANONYMOUS,
    HL_AREA_FILE,
    HL_AREA_STATIC, /* a module's data, and the zeroed memory after it */
    HL_AREA_MAIN_STACK,
    HL_AREA_GUARDED, /* anonymous memory above a guard page, as the stacks of threads are */
} HlAreaKind;

/* A writable mapping. */
typedef struct {
    HlRange range;
    HlAreaKind kind;
    gboolean is_shared;
    const char *name;  /* the last part of its file's path, or of its module's; may be empty */
    guint64 anonymous; /* its resident bytes that belong to no file, if they were asked for */
} HlArea;

typedef struct {
    GArray *areas; /* HlArea, by address */
    char *text;
} HlAddressSpace;

/* FALSE if the process is gone or may not be read. Resident bytes take the kernel much longer. */
gboolean hl_address_space_read(HlAddressSpace *space, guint32 tid, gboolean with_resident);
void hl_address_space_clear(HlAddressSpace *space);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlAddressSpace, hl_address_space_clear)

/* The resident bytes of a process that belong to no file; 0 if it is gone. */
guint64 hl_anonymous_resident_size(guint32 pid);

/* Reads a process's words in order of their addresses, through a window that is copied at once. */
typedef struct HlMemoryReader HlMemoryReader;

/* NULL if the process may not be read. */
HlMemoryReader *hl_memory_reader_new(guint32 tid);
void hl_memory_reader_free(HlMemoryReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlMemoryReader, hl_memory_reader_free)

typedef void HlTakeWords(const guint64 *words, gsize count, gpointer data);

/* Hands over the aligned words that lie wholly in `range`, but not those of pages that cannot be read or that
 * were never touched. */
void hl_memory_reader_visit(HlMemoryReader *reader, HlRange range, HlTakeWords *take, gpointer data);
