/* A long list of numbers in a page's data. It is kept as text, as json-c would make an object of each. */
#pragma once

#include "ui/json/json.h"

void hl_column_add(GString *column, double number);

/* Sets `key` of `object` to the list, and empties `column` for the next. */
void hl_column_finish(GString *column, json_object *object, const char *key);
