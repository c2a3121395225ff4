/* The Module that a recording holds: the bodies that had samples, and their source files. */
#pragma once

#include "disasm/disasm.h"
#include "store/blob.h"
#include "store/database.h"

/* Packs all that a listing of the body needs. Without a disassembler for it, operands stay unnamed. */
GBytes *hl_pack_body(HlPacker *packer, HlBody *body, HlDisassembler *disassembler);

/* From a row of (id, path, build_id, arch, is_executable, has_fixed_addresses, advice). */
HlModule *hl_recorded_module_new(HlDatabase *database, sqlite3_stmt *row, const HlContext *context);
