/* For commands that take a FUNCTION: choosing among the matches, and the options of a listing. */
#pragma once

#include "cli/options.h"
#include "profile/reading.h"
#include "search/search.h"
#include "ui/text/listing.h"

typedef struct {
    const char *text; /* FUNCTION */
    guint pick;
    gboolean all;
} HlFunctionChoice;

typedef struct {
    HlFunctionChoice function;
    HlListingStyle style;
    int syntax;
    guint copy;
    gboolean all_copies;
} HlListingOptions;

/* --function, --pick, and --all with that help. */
void hl_function_choice_add_options(HlFunctionChoice *choice, HlCli *cli, const char *help_for_all);

void hl_listing_options_add(HlListingOptions *options, HlCli *cli);

/* Sorts `[SUBJECT] [FUNCTION]` into `*subject`, which stays as it is if there is none, and `choice->text`. */
gboolean hl_split_operands(const HlCli *cli, const char **subject, HlFunctionChoice *choice, GError **error);

/* Which of the result's matches are meant, as a range of indexes. */
gboolean hl_choose_matches(const HlFunctionChoice *choice, const HlSearchResult *result, HlRange *chosen,
                           GError **error);

/* The ids (guint32) of the chosen functions of a profile. */
GArray *hl_choose_in_reading(const HlFunctionChoice *choice, const HlReading *reading, GError **error);

/* Which of `count` copies to show; `usual` of them unless the options say otherwise. JSON has all. */
gboolean hl_choose_copies(const HlListingOptions *options, const HlCli *cli, guint count, guint usual,
                          HlRange *chosen, GError **error);

/* Adds the listing to the result. `number` counts from 1. */
void hl_show_listing(HlCli *cli, const HlListing *listing, const HlListingOptions *options, guint number,
                     guint count);
