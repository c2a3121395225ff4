/* A parameter is a name with a list of values. A command that holds {NAME} stands for one command with each.
 */
#pragma once

#include <glib.h>

#define HL_MOST_COMMANDS 1000

typedef struct {
    char *name;
    GPtrArray *values;
} HlParameter;

/* An empty array of HlParameter. */
GArray *hl_parameters_new(void);

/* `list` is values separated by commas; "\," is a comma in a value. */
gboolean hl_parameters_add_list(GArray *parameters, const char *name, const char *list, GError **error);

/* The numbers from `first` to `last`, which are as they were typed. */
gboolean hl_parameters_add_scan(GArray *parameters, const char *name, const char *first, const char *last,
                                const char *step, GError **error);

/* The values in combination `number`, as name, value, name, value. The first parameter changes fastest. */
GPtrArray *hl_parameters_combination(GArray *parameters, guint number);

/* Whether `text`, which may be NULL, holds {NAME}. */
gboolean hl_has_placeholder(const char *text, const char *name);

/* `text` with the values of a combination; NULL for NULL. */
char *hl_fill_placeholders(const char *text, GPtrArray *combination);

/* FALSE if the value is no number. */
gboolean hl_parameter_number(const char *value, double *number);
