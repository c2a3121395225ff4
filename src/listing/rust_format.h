/* The form into which rustc compiles the template of `format_args!`, and so of `println!` and `panic!`. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

/* The template's text with `{}` for each placeholder, or NULL if the bytes are no template. `is_whole` is set
 * unless the bytes end before it does. */
GString *hl_rust_format_template(HlCursor bytes, gboolean *is_whole);
