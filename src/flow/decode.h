/* A body's bytes as instructions. */
#pragma once

#include "disasm/disasm.h"
#include "module/module.h"

/* All the parts of a body, in their order. */
HlDisassembly *hl_body_disassemble(HlBody *body, HlDisassembler *disassembler, GError **error);
