/* Commands are split as a shell would, but run without one. This is what that means for their text. */
#pragma once

#include "base/sink.h"
#include "target/target.h"

/* A command's parts. All zeros is none. */
typedef struct {
    GStrv variables; /* the words NAME=value before the program's name */
    GStrv words;
} HlCommandLine;

/* With a `shell`, the words are those that have it run the command. Otherwise syntax that only a shell
 * understands is an error, or a warning where it may be meant as it stands. */
gboolean hl_command_line_parse(HlCommandLine *line, const char *command, const char *shell, HlSink *sink,
                               GError **error);
void hl_command_line_clear(HlCommandLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCommandLine, hl_command_line_clear)

/* Gives the program those `variables`, which may be NULL. */
void hl_program_assign(HlProgram *program, char *const *variables);
