/* The browser of `hotloupe view`: a Reading's table, flame graph and listings on a full terminal screen. */
#pragma once

#include "listing/listing.h"
#include "ui/text/page.h"

/* Takes the terminal over until the user quits, and gives it back as it was. `look` says whether to use
 * colours, and ASCII. */
gboolean hl_browse(const HlReading *reading, HlDisassembler *disassembler, const HlPage *look,
                   GError **error);
