/* The source lines in a portable PDB, as dotnet/runtime's "Portable PDB v1.0: Format Specification" has them.
 */
#pragma once

#include "module/clr/assembly.h"
#include "module/clr/metadata.h"

/* As hl_assembly_sequence_points. Hidden points are left out, so their code stays with the line before. The
 * result is empty if the method's record is damaged. */
GArray *hl_pdb_sequence_points(const HlMetadata *pdb, guint32 token, GStringChunk *strings);
