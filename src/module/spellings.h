/* The other names by which people know a C++ function, for matching what they type. */
#pragma once

#include "module/function.h"

/* The function's name with its inline namespaces, without the namespaces that are named like inline ones
 * (`__ndk1`, `v10`, `json_abi_v3`), and with the standard typedefs (`std::string`). None equals
 * `function->name`, and most functions have none. The caller frees them. */
GStrv hl_function_spellings(const HlFunction *function);

/* Whether `regex` matches one of those. */
gboolean hl_function_spelling_matches(const HlFunction *function, const GRegex *regex);
