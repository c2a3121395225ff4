/* A .NET assembly on disk: which of its types are structs, and the source lines of its methods. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

typedef struct HlAssembly HlAssembly;

/* From `offset` in a method's IL on. */
typedef struct {
    guint64 offset;
    const char *file;
    guint32 line;
} HlSequencePoint;

/* NULL if it cannot be read, or is no assembly. */
HlAssembly *hl_assembly_open(const char *path);

/* The same for `image`, of which it takes a reference. `path` is where its PDB is looked for, or NULL. */
HlAssembly *hl_assembly_new(GBytes *image, const char *path);
void hl_assembly_free(HlAssembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlAssembly, hl_assembly_free)

typedef enum { HL_VALUE_TYPE = 1, HL_REFERENCE_TYPE = 2 } HlTypeKind;

/* Adds its types to `kinds`, which frees its keys. A key is a name as the runtime's events have it, where a
 * nested type lacks its outer one. So several types may share a name, and a value holds the HlTypeKind of
 * each. */
void hl_assembly_list_types(const HlAssembly *assembly, GHashTable *kinds);

/* Whether it has a portable PDB: embedded, or a file of the same build. */
gboolean hl_assembly_has_symbols(HlAssembly *assembly);

/* HlSequencePoint, by offset, for the method with that metadata token. The paths go into `strings`. */
GArray *hl_assembly_sequence_points(HlAssembly *assembly, guint32 token, GStringChunk *strings);
