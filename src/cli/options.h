/* A command's options: one table for parsing and for --help. */
#pragma once

#include "cli/cli.h"

/* The type that `target` points to is in each comment. */
typedef enum {
    HL_OPTION_FLAG,     /* gboolean */
    HL_OPTION_CONSTANT, /* int, set to `constant` */
    HL_OPTION_TEXT,     /* const char * */
    HL_OPTION_ATTACHED, /* const char *: only as --name=VALUE */
    HL_OPTION_LIST,     /* GPtrArray, of each value given */
    HL_OPTION_CHOICE,   /* int: the position of the value in "a|b|c" */
    HL_OPTION_COUNT,    /* guint, from `constant` up */
    HL_OPTION_NUMBER,   /* double, from 0 up; a % after it is ignored */
    HL_OPTION_TIME,     /* guint64 */
    HL_OPTION_BYTES,    /* guint64 */
    HL_OPTION_SETTING,  /* `target` is the key of the setting that it overrides */
    HL_OPTION_IGNORED,
} HlOptionKind;

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* its name in --help; NULL if it takes none */
    const char *help;  /* NULL for another tool's spelling, which --help leaves out */
    HlOptionKind kind;
    gpointer target;
    int constant;
} HlOption;

enum { HL_COLOUR_AUTO, HL_COLOUR_ALWAYS, HL_COLOUR_NEVER };

#define hl_cli_add_options(cli, table) g_array_append_vals((cli)->options, table, G_N_ELEMENTS(table))

/* --debug-dir and --source-map, for the commands that open programs. */
void hl_cli_add_debug_options(HlCli *cli);

/* --html. The command then fills `json`, and adds what the page needs if `html_file` is set. */
void hl_cli_add_html_option(HlCli *cli);

/* Fails if writing to `path` would replace one of the operands. */
gboolean hl_cli_spares_inputs(const HlCli *cli, const char *path, GError **error);

/* Also gives FALSE, with no error, when it has shown the help or completed a word. */
gboolean hl_cli_parse(HlCli *cli, guint most_operands, GError **error);

/* Compiles the regular expression that was given to --`option`. `*pattern` is NULL if `text` is. */
gboolean hl_compile_option(const char *option, const char *text, GRegex **pattern, GError **error);

/* These add to the page what a shell may offer. */
void hl_complete_command(HlCli *cli, const char *typed);
void hl_complete_word(HlCli *cli);

/* The help of the whole program, onto the page. */
void hl_put_overview(HlPage *page);
