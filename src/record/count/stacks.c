/* Callgrind knows what each call cost in all, but not in which instructions, nor who called the caller. So
 * each function's costs are divided among its callers in proportion to what their calls cost, as KCachegrind
 * does.
 *
 * The invariant: the parts of a cost are whole numbers that add up to it. The count of each instruction, line
 * and function is therefore exact, and only its division among stacks is an estimate.
 *
 * A depth-first search orders the functions with callers first. A call against that order is recursion, and
 * is left out. Paths multiply, so a function keeps only its largest ones, and the rest become one. */
#include "record/count/stacks.h"

#include "base/limits.h"

#include <math.h>

#define MOST_PATHS 16
#define NOTABLE_SHARE 0.0001 /* of the whole run, for a path beyond a function's largest */
#define OTHER_CALLERS "[other callers]"

/* With less than this share of its cost from calls, a function also starts stacks, as a thread's first does.
 */
#define CALLED_SHARE 0.99

/* One way in which a function was reached. */
typedef struct {
    double share;
    guint32 stack; /* of its callers; HL_NO_ID for none */
} Path;

typedef struct {
    guint32 first_out; /* in a list of the calls that it makes */
    guint32 first_in;
    guint32 rank; /* callers have higher ones; 0 until the search has left it */
    gboolean is_visited;
    double self;
    guint32 first_path;
    guint32 path_count;
} Node;

typedef struct {
    guint32 next_out;
    guint32 next_in;
} Edge;

typedef struct {
    HlPlaces *places;
    const HlCallgrind *data;
    Node *nodes;
    Edge *edges;   /* by call */
    GArray *order; /* of functions, by rising rank */
    GArray *paths; /* Path */
    double total;
} Graph;

static const HlCallgrindCall *call_at(const Graph *graph, guint32 index)
{
    return hl_at(graph->data->calls, HlCallgrindCall, index);
}

static void link_nodes(Graph *graph)
{
    const HlCallgrind *data = graph->data;
    for (guint32 i = 0; i < data->functions->len; i++)
        graph->nodes[i] = (Node){HL_NO_ID, HL_NO_ID};
    for (guint32 i = 0; i < data->calls->len; i++) {
        Node *caller = &graph->nodes[call_at(graph, i)->place.function];
        Node *callee = &graph->nodes[call_at(graph, i)->callee];
        graph->edges[i] = (Edge){caller->first_out, callee->first_in};
        caller->first_out = callee->first_in = i;
    }
    for (guint32 i = 0; i < data->costs->len; i++) {
        const HlCallgrindCost *cost = hl_at(data->costs, HlCallgrindCost, i);
        graph->nodes[cost->place.function].self += hl_callgrind_value(data, cost, 0);
        graph->total += hl_callgrind_value(data, cost, 0);
    }
}

static void search_from(Graph *graph, guint32 root)
{
    typedef struct {
        guint32 function;
        guint32 next_call;
    } Visit;
    g_autoptr(GArray) visits = hl_array_new(Visit);
    graph->nodes[root].is_visited = TRUE;
    hl_push(visits, Visit, root, graph->nodes[root].first_out);
    while (visits->len > 0) {
        Visit *visit = hl_last(visits, Visit);
        if (visit->next_call == HL_NO_ID) {
            graph->nodes[visit->function].rank = g_array_append_val(graph->order, visit->function)->len;
            g_array_set_size(visits, visits->len - 1);
            continue;
        }
        guint32 callee = call_at(graph, visit->next_call)->callee;
        visit->next_call = graph->edges[visit->next_call].next_out;
        if (!graph->nodes[callee].is_visited) {
            graph->nodes[callee].is_visited = TRUE;
            hl_push(visits, Visit, callee, graph->nodes[callee].first_out);
        }
    }
}

static void order_functions(Graph *graph)
{
    guint32 count = graph->data->functions->len;
    for (guint32 i = 0; i < count; i++)
        if (graph->nodes[i].first_in == HL_NO_ID)
            search_from(graph, i);
    for (guint32 i = 0; i < count; i++)
        if (!graph->nodes[i].is_visited)
            search_from(graph, i);
}

/* A path that is not interned yet. `call` is HL_NO_ID for the start of a stack. */
typedef struct {
    double cost;
    guint32 stack;
    guint32 call;
} Candidate;

static int costliest_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const Candidate *)b)->cost, ((const Candidate *)a)->cost);
}

static double cost_with_callees(const Graph *graph, const Node *node)
{
    double cost = node->self;
    for (guint32 i = node->first_out; i != HL_NO_ID; i = graph->edges[i].next_out)
        cost += call_at(graph, i)->cost;
    return cost;
}

/* Gives the sum of their costs. */
static double find_candidates(const Graph *graph, const Node *node, GArray *candidates)
{
    double called = 0;
    gboolean is_recursive = FALSE;
    for (guint32 i = node->first_in; i != HL_NO_ID; i = graph->edges[i].next_in) {
        const HlCallgrindCall *call = call_at(graph, i);
        const Node *caller = &graph->nodes[call->place.function];
        is_recursive |= caller->rank <= node->rank;
        if (caller->rank <= node->rank)
            continue;
        called += call->cost;
        for (guint32 j = 0; j < caller->path_count; j++) {
            const Path *path = hl_at(graph->paths, Path, caller->first_path + j);
            hl_push(candidates, Candidate, call->cost * path->share, path->stack, i);
        }
    }
    /* The costs of recursive calls count the same instructions many times. */
    double whole = MAX(cost_with_callees(graph, node), 1);
    if (called > 0 && (is_recursive || called >= CALLED_SHARE * whole))
        return called;
    hl_push(candidates, Candidate, whole - called, HL_NO_ID, HL_NO_ID);
    return whole;
}

static guint32 intern_path(const Graph *graph, const Candidate *candidate)
{
    if (candidate->call == HL_NO_ID)
        return HL_NO_ID;
    guint32 site = hl_places_locate(graph->places, &call_at(graph, candidate->call)->place);
    return hl_profile_intern_stack(graph->places->profile, candidate->stack, site);
}

static void find_paths(Graph *graph, Node *node)
{
    HlProfile *profile = graph->places->profile;
    g_autoptr(GArray) candidates = hl_array_new(Candidate);
    double whole = find_candidates(graph, node, candidates);
    g_array_sort(candidates, costliest_first);
    node->first_path = graph->paths->len;
    double rest = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = hl_at(candidates, Candidate, i);
        if (i == 0 || (i < MOST_PATHS && candidate->cost >= NOTABLE_SHARE * graph->total))
            hl_push(graph->paths, Path, candidate->cost / whole, intern_path(graph, candidate));
        else
            rest += candidate->cost;
    }
    if (rest > 0)
        hl_push(graph->paths, Path, rest / whole,
                hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_intern_name(profile, OTHER_CALLERS)));
    node->path_count = graph->paths->len - node->first_path;
}

/* Rounding the running sum, and not each part, keeps the total. */
static void add_cost(const Graph *graph, const HlCallgrindCost *cost)
{
    HlProfile *profile = graph->places->profile;
    const Node *node = &graph->nodes[cost->place.function];
    guint32 location = hl_places_locate(graph->places, &cost->place);
    double given[HL_MAX_METRICS] = {0};
    double values[HL_MAX_METRICS] = {0};
    double share = 0;
    for (guint32 i = 0; i < node->path_count; i++) {
        const Path *path = hl_at(graph->paths, Path, node->first_path + i);
        share = i + 1 == node->path_count ? 1 : MIN(share + path->share, 1);
        gboolean has_any = FALSE;
        for (guint event = 0; event < cost->value_count; event++) {
            values[event] = round(share * hl_callgrind_value(graph->data, cost, event)) - given[event];
            given[event] += values[event];
            has_any |= values[event] > 0;
        }
        if (has_any)
            hl_profile_add_sample(
                profile, (HlSample){0, hl_profile_intern_stack(profile, path->stack, location), HL_NO_ID},
                values);
    }
}

void hl_callgrind_add_samples(HlPlaces *places)
{
    const HlCallgrind *data = places->data;
    g_autofree Node *nodes = g_new0(Node, data->functions->len + 1);
    g_autofree Edge *edges = g_new0(Edge, data->calls->len + 1);
    g_autoptr(GArray) order = hl_array_new(guint32);
    g_autoptr(GArray) paths = hl_array_new(Path);
    Graph graph = {places, data, nodes, edges, order, paths};
    link_nodes(&graph);
    order_functions(&graph);
    for (guint i = order->len; i-- > 0;)
        find_paths(&graph, &nodes[*hl_at(order, guint32, i)]);
    for (guint i = 0; i < data->costs->len; i++)
        add_cost(&graph, hl_at(data->costs, HlCallgrindCost, i));
    places->profile->run.samples = places->profile->samples->len;
}
