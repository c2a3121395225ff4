/* What all commands share: their options, their output, and their exit status. */
#pragma once

#include "base/context.h"
#include "target/target.h"
#include "ui/json/json.h"
#include "ui/text/page.h"

#include <stdio.h>

enum {
    HL_EXIT_DONE = 0,
    HL_EXIT_FAILED = 1,
    HL_EXIT_USAGE = 2,
    HL_EXIT_BUDGET = 3,
    HL_EXIT_RECORDER_FAILED = 125,
    HL_EXIT_CANNOT_RUN = 126,
    HL_EXIT_NO_PROGRAM = 127,
};

typedef struct HlCli HlCli;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *examples; /* lines */
    /* It runs a program: options end at TARGET, standard output is the program's, and so is the exit status.
     */
    gboolean runs_program;
    /* Adds its options, calls hl_cli_parse, and does its work. */
    gboolean (*run)(HlCli *cli, GError **error);
} HlCommand;

struct HlCli {
    HlContext context;
    const HlCommand *command;
    char **words;            /* from the command's name on */
    GArray *options;         /* HlOption */
    gboolean is_under_cargo; /* as `cargo hotloupe` */
    gboolean is_completing;  /* hl_cli_parse only says what the last word could become */

    /* After hl_cli_parse. */
    char **operands;
    guint operand_count;
    int dashes_at; /* how many operands came before "--"; -1 if there was none */
    gboolean is_verbose;
    gboolean wants_json;
    const char *json_file; /* for a command that runs a program */
    const char *html_file; /* the result goes there as a page, in place of the text */
    int colour;
    gboolean shuns_pager;
    HlBuildOptions build;
    HlPage *page;      /* the result as text, or */
    json_object *json; /* as JSON; NULL unless it was asked for */

    int status; /* to exit with, if the command succeeds */
};

/* Shows the page or the JSON now, and empties them. That is also done when a command succeeds. */
gboolean hl_cli_show(HlCli *cli, GError **error);

/* A page that suits the stream. */
HlPage *hl_cli_new_page(const HlCli *cli, FILE *stream);

/* "hotloupe: " and the text, on standard error. */
void hl_cli_complain(const HlCli *cli, const char *label, HlStyle style, const char *text);

/* Ends with NULL. */
extern const HlCommand *const hl_commands[];

extern const HlCommand hl_annotate_command;
extern const HlCommand hl_asm_command;
extern const HlCommand hl_bench_command;
extern const HlCommand hl_config_command;
extern const HlCommand hl_count_command;
extern const HlCommand hl_cpu_command;
extern const HlCommand hl_wall_command;
extern const HlCommand hl_trace_command;
extern const HlCommand hl_diff_command;
extern const HlCommand hl_doctor_command;
extern const HlCommand hl_explain_command;
extern const HlCommand hl_heap_command;
extern const HlCommand hl_report_command;
extern const HlCommand hl_export_command;
extern const HlCommand hl_push_command;
extern const HlCommand hl_flame_command;
extern const HlCommand hl_html_command;
extern const HlCommand hl_view_command;
