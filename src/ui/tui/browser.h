/* The browser of `hotloupe view`: a Reading's table, flame graph and listings on a full terminal screen. */
#pragma once

#include "listing/listing.h"

/* Takes the terminal over until the user quits, and gives it back as it was. */
gboolean hl_browse(const HlReading *reading, HlDisassembler *disassembler, gboolean has_colour,
                   GError **error);
