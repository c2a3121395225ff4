/* For commands whose TARGET may have to be built: Cargo's options, and those for a compiler. */
#pragma once

#include "cli/options.h"
#include "target/target.h"

/* The options are read into `cli->build`. */
void hl_build_options_add(HlCli *cli);

/* For a command that runs a program: sorts its operands into TARGET and the program's arguments. */
HlTargetRequest hl_request_to_run(const HlCli *cli, HlPurpose purpose);
