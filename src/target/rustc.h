/* rustc's flags, for a Cargo project and a lone file alike. */
#pragma once

#include "target/target.h"

/* How each flag starts that asks for remarks. */
#define HL_RUSTC_REMARKS_PREFIX "-Cllvm-args=-pass-remarks"

/* The flags that the user added to the build. `*toolchain` gets the "+nightly" of --with, or NULL. */
GStrv hl_rustc_user_flags(const HlBuildOptions *options, char **toolchain, GError **error);

/* Adds what makes rustc follow the recipe. What it writes besides goes to paths that start with `stem`.
 * Gives the path of the emitted text, or NULL if the recipe is for code. */
char *hl_rustc_add_recipe(GStrvBuilder *words, HlRecipe recipe, const char *stem);

/* The flags for the recipe's `inlining`, one on each line; NULL for the usual build. They may be too many for
 * a command line, so the caller writes them to a file. */
char *hl_rustc_inlining_flags(HlRecipe recipe);

/* Adds what makes rustc follow the flags in that file. It then keeps a folder beside the file. */
void hl_rustc_add_inlining(GStrvBuilder *words, const char *flag_file);
