/* The shadow stack; shadow.h has its rules. */
#include "record/trace/shadow.h"

#define FIRST_CAPACITY 16
#define MOST_SUSPENDED_CALLS 200000

/* Whether the time at which a call is taken off the stack is really that of its end. */
typedef enum { END_SEEN, END_UNSEEN } Ending;

typedef struct {
    HlHitKind kind;
    HlSite *site;
    guint64 time;
    guint64 cfa;
    guint64 return_address; /* where a call begins */
} Hit;

typedef struct {
    guint64 cfa;
    const HlSite *site;
} FrameKey;

typedef struct {
    FrameKey key;
    FrameKey caller;
    HlOpenCall call;
    guint64 time;
    Ending ending;
} Suspended;

/* Its start and extent stay in ticks until they are reported, so that all are converted alike, and nest. */
static void keep_single_call(HlCallTally *tally, HlDurations *durations, const HlCallContext *context,
                             guint64 duration, HlRange ticks)
{
    HlCall kept = {duration, ticks.start, ticks.end - MIN(ticks.start, ticks.end), context->stack,
                   context->thread};
    hl_longest_calls_add(&durations->slowest, &kept);
    hl_longest_calls_add(&tally->longest, &kept);
}

static inline void record_call(HlCallTally *tally, const HlOpenCall *call, gint64 elapsed, guint64 end,
                               Ending ending)
{
    HlChosenFunction *chosen = call->site->chosen;
    if (ending == END_UNSEEN)
        chosen->flags |= HL_CALLS_INCOMPLETE;
    if (call->site->is_continuation)
        return;
    guint64 duration =
        hl_agent_clock_duration(tally->contexts->clock, (guint64)MAX(0, elapsed)) / HL_TICK_PARTS;
    if (G_UNLIKELY(!chosen->durations))
        chosen->durations = hl_durations_new();
    hl_durations_count(chosen->durations, duration);
    if (G_UNLIKELY(duration >= tally->longest.floor || duration >= chosen->durations->slowest.floor))
        keep_single_call(tally, chosen->durations, call->context, duration, (HlRange){call->start, end});
}

static inline void end_top(HlShadowStack *stack, Ending ending)
{
    const HlOpenCall *call = stack->top--;
    record_call(stack->process->tally, call, stack->clock - call->entered, stack->time, ending);
}

static inline HlOpenCall *push(HlShadowStack *stack)
{
    if (G_UNLIKELY(stack->top + 1 == stack->end)) {
        gsize count = (gsize)(stack->end - stack->calls);
        stack->calls = g_renew(HlOpenCall, stack->calls, 2 * count);
        stack->top = stack->calls + count - 1;
        stack->end = stack->calls + 2 * count;
    }
    return ++stack->top;
}

static guint hash_key(gconstpointer data)
{
    const FrameKey *key = data;
    return g_int64_hash(&key->cfa) ^ g_direct_hash(key->site);
}

static gboolean equal_keys(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(FrameKey)) == 0;
}

static void end_suspended(const HlShadowProcess *process, const Suspended *suspended)
{
    record_call(process->tally, &suspended->call, suspended->call.entered, suspended->time,
                suspended->ending);
}

static void end_all_suspended(HlShadowProcess *process)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->suspended);
    for (gpointer suspended; g_hash_table_iter_next(&iterator, &suspended, NULL);)
        end_suspended(process, suspended);
    g_hash_table_remove_all(process->suspended);
}

static FrameKey key_of(const HlShadowStack *stack, const HlOpenCall *call)
{
    return (FrameKey){stack->stack_top - call->depth, call->site};
}

static void suspend_top(HlShadowStack *stack, Ending ending)
{
    HlShadowProcess *process = stack->process;
    const HlOpenCall *call = stack->top--;
    Suspended *suspended = g_new(Suspended, 1);
    *suspended = (Suspended){key_of(stack, call), key_of(stack, stack->top), *call, stack->time, ending};
    suspended->call.entered = stack->clock - call->entered;
    const Suspended *earlier = g_hash_table_lookup(process->suspended, suspended);
    if (earlier)
        end_suspended(process, earlier);
    else if (g_hash_table_size(process->suspended) >= MOST_SUSPENDED_CALLS)
        end_all_suspended(process);
    g_hash_table_add(process->suspended, suspended);
}

/* Puts back the suspended call of `site` at `depth`, with those of its callers that fit on the stack. */
static void resume(HlShadowStack *stack, guint64 depth, const HlSite *site)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new_with_free_func(g_free);
    FrameKey key = {stack->stack_top - depth, site};
    for (gpointer found; g_hash_table_steal_extended(stack->process->suspended, &key, &found, NULL);) {
        Suspended *suspended = found;
        suspended->call.depth = depth;
        g_ptr_array_add(chain, suspended);
        key = suspended->caller;
        guint64 caller_depth = stack->stack_top - key.cfa;
        if (caller_depth > depth || caller_depth <= stack->top->depth)
            break;
        depth = caller_depth;
    }
    for (guint i = chain->len; i-- > 0;) {
        HlOpenCall *call = push(stack);
        *call = ((const Suspended *)chain->pdata[i])->call;
        call->entered = stack->clock - call->entered;
    }
}

/* Takes off what is deeper than a hit of `kind`. */
static void unwind(HlShadowStack *stack, guint64 depth, HlHitKind kind)
{
    while (stack->top->depth > depth) {
        if (kind == HL_HIT_CATCH)
            end_top(stack, END_SEEN);
        else if (stack->top->tail != HL_TAIL_NONE && kind != HL_HIT_RESUME)
            end_top(stack, kind == HL_HIT_RETURN_SITE ? END_SEEN : END_UNSEEN);
        else
            suspend_top(stack, kind == HL_HIT_RESUME ? END_SEEN : END_UNSEEN);
    }
}

static inline gboolean lies_in(const HlSite *inner, const HlSite *outer)
{
    return inner->copy.body == outer->copy.body && inner->copy.scope > outer->copy.scope &&
           inner->copy.scope < outer->end_scope;
}

/* The open call of `site` at `depth`, or NULL. */
static inline HlOpenCall *find_open_call(const HlShadowStack *stack, guint64 depth, const HlSite *site)
{
    for (HlOpenCall *call = stack->top; call->depth == depth; call--)
        if (call->site == site)
            return call;
    return NULL;
}

/* A call begins in a frame whose function has ended in a jump. That jump led here, unless the frame has
 * another return address by now. Where it leads to a function that is open already, the earlier call ends, or
 * a loop of jumps would fill the stack. So does a function that jumps to a library, and is called again from
 * one place. */
static void follow_tail_call(HlShadowStack *stack, guint64 depth, const Hit *hit)
{
    if (stack->top->return_address != hit->return_address) {
        while (stack->top->depth == depth)
            end_top(stack, END_UNSEEN);
        return;
    }
    Ending ending = stack->top->tail == HL_TAIL_TO_PROBED ? END_SEEN : END_UNSEEN;
    const HlOpenCall *earlier = find_open_call(stack, depth, hit->site);
    while (earlier && stack->top >= earlier)
        end_top(stack, ending);
}

/* Clears the frame of calls that cannot hold the one that begins, and says how that one is reached. */
static HlReached make_way(HlShadowStack *stack, guint64 depth, const Hit *hit)
{
    while (stack->top->depth == depth && stack->top->tail == HL_TAIL_NONE) {
        if (lies_in(hit->site, stack->top->site))
            return HL_REACHED_BY_INLINING;
        end_top(stack, END_UNSEEN);
    }
    if (stack->top->depth == depth)
        follow_tail_call(stack, depth, hit);
    return stack->top->depth == depth ? HL_REACHED_BY_JUMP : HL_REACHED_BY_CALL;
}

static inline void begin_call(HlShadowStack *stack, guint64 depth, const Hit *hit)
{
    HlShadowProcess *process = stack->process;
    HlContexts *contexts = process->tally->contexts;
    HlReached reached = stack->top->depth == depth ? make_way(stack, depth, hit) : HL_REACHED_BY_CALL;
    HlCallContext *context =
        hl_contexts_child(contexts, stack->top->context, hit->site,
                          reached == HL_REACHED_BY_CALL ? hit->return_address : reached, process->modules);
    hl_context_touch(contexts, context, hit->time, hit->time);
    context->calls += !hit->site->is_continuation;
    if (hit->kind != HL_HIT_COUNT) {
        *push(stack) = (HlOpenCall){depth, hit->return_address, stack->clock, hit->time, context, hit->site};
        return;
    }
    /* Nothing more will be heard of this frame. */
    while (stack->top->depth == depth)
        end_top(stack, END_SEEN);
}

/* Ends the inlined calls in the frame that do not hold `site`. */
static void go_on_in(HlShadowStack *stack, guint64 depth, const HlSite *site)
{
    while (stack->top->depth == depth && stack->top->site != site && !lies_in(site, stack->top->site))
        end_top(stack, END_SEEN);
}

static void leave_region(HlShadowStack *stack, guint64 depth, const HlSite *site)
{
    const HlOpenCall *call = find_open_call(stack, depth, site);
    if (!call && g_hash_table_size(stack->process->suspended) > 0) {
        resume(stack, depth, site);
        call = find_open_call(stack, depth, site);
    }
    while (call && stack->top >= call)
        end_top(stack, END_SEEN);
}

static inline void advance(HlShadowStack *stack, guint64 time)
{
    time = MAX(time, stack->time);
    guint64 before = stack->time ? stack->time : time;
    gint64 self = (gint64)((time - before) * HL_TICK_PARTS) - stack->owed;
    HlCallContext *context = stack->top->context;
    if (context->site) {
        hl_context_touch(stack->process->tally->contexts, context, before, time);
        context->self += self;
    }
    stack->clock += self;
    stack->owed = 0;
    stack->time = time;
}

static inline void take_hit(HlShadowStack *stack, const Hit *hit)
{
    HlHitKind kind = hit->kind;
    if (kind == HL_HIT_COUNT) {
        stack->owed += stack->counted_cost;
    } else {
        stack->owed += stack->timed_cost;
        advance(stack, hit->time);
    }
    guint64 depth = MAX(1, stack->stack_top - hit->cfa);
    if (G_UNLIKELY(stack->top->depth > depth))
        unwind(stack, depth, kind);
    if (kind == HL_HIT_CALL || kind == HL_HIT_COUNT || kind == HL_HIT_ENTER) {
        if (hit->site->chosen)
            begin_call(stack, depth, hit);
        return;
    }
    if (kind == HL_HIT_LEAVE) {
        leave_region(stack, depth, hit->site);
        return;
    }

    if (G_UNLIKELY(stack->top->depth != depth) && g_hash_table_size(stack->process->suspended) > 0)
        resume(stack, depth, hit->site);
    if (kind == HL_HIT_RETURN) {
        while (stack->top->depth == depth)
            end_top(stack, END_SEEN);
    } else if (kind == HL_HIT_TAIL || kind == HL_HIT_TAIL_TO_PROBED) {
        for (HlOpenCall *call = stack->top; call->depth == depth && call->tail == HL_TAIL_NONE; call--)
            call->tail = kind == HL_HIT_TAIL ? HL_TAIL_TO_UNKNOWN : HL_TAIL_TO_PROBED;
    } else if (kind == HL_HIT_CATCH || kind == HL_HIT_RESUME) {
        go_on_in(stack, depth, hit->site);
    }
}

/* The two events of a call in which there was no other hit. */
typedef struct {
    HlAgentHeader header;
    HlHitEvent begin;
    guint64 return_address;
    HlAgentHeader end_header;
    HlHitEvent end;
} LeafCall;

static inline gboolean is_hit_of(HlAgentHeader header, guint32 thread, guint16 length)
{
    HlAgentHeader expected = {HL_AGENT_HIT, length, thread};
    return memcmp(&header, &expected, offsetof(HlAgentHeader, time)) == 0;
}

/* Whether the next two events of the run are such a call of `thread`. */
static inline gboolean peek_leaf_call(const HlEventRun *run, guint32 thread, LeafCall *call)
{
    enum { BEGIN_WORDS = offsetof(LeafCall, end_header) / sizeof(guint64) };
    if (run->end - run->next < (gssize)HL_WORDS_OF(LeafCall))
        return FALSE;
    __builtin_prefetch(run->next + HL_WORDS_AHEAD);
    memcpy(call, run->next, sizeof *call);
    return is_hit_of(call->header, thread, BEGIN_WORDS) &&
           is_hit_of(call->end_header, thread, HL_WORDS_OF(LeafCall) - BEGIN_WORDS) &&
           hl_hit_kind((guint32)call->begin.hit) == HL_HIT_CALL &&
           hl_hit_kind((guint32)call->end.hit) == HL_HIT_RETURN && call->begin.cfa == call->end.cfa &&
           call->header.time <= call->end_header.time && call->end_header.time <= run->until;
}

/* Most calls are of functions that call no other. This does what take_hit would do for both events of one,
 * but the call never goes on the stack. It gives FALSE, and does nothing, unless the stack is in order. */
static inline gboolean take_leaf_call(HlShadowStack *stack, const LeafCall *call, HlSite *site)
{
    guint64 start = call->header.time;
    guint64 end = call->end_header.time;
    if (!site || !site->chosen || stack->top->depth >= stack->stack_top - call->begin.cfa ||
        start < stack->time)
        return FALSE;
    stack->owed += stack->timed_cost;
    advance(stack, start);

    HlCallTally *tally = stack->process->tally;
    HlCallContext *context = hl_contexts_child(tally->contexts, stack->top->context, site,
                                               call->return_address, stack->process->modules);
    gint64 elapsed = (gint64)((end - start) * HL_TICK_PARTS) - stack->timed_cost;
    hl_context_touch(tally->contexts, context, start, end);
    context->calls += !site->is_continuation;
    context->self += elapsed;
    stack->clock += elapsed;
    stack->time = end;
    record_call(tally, &(HlOpenCall){.start = start, .context = context, .site = site}, elapsed, end,
                END_SEEN);
    return TRUE;
}

/* NULL if the hit names none. */
static inline HlSite *site_of(const HlCatalog *catalog, guint64 hit)
{
    guint32 site = hl_hit_site((guint32)hit);
    return site < catalog->sites->len ? catalog->sites->pdata[site] : NULL;
}

void hl_shadow_take_hits(HlShadowStack *stack, HlEventRun *run, guint32 thread, const HlCatalog *catalog)
{
    /* A copy, which can stay in registers. */
    HlEventRun rest = *run;
    for (;;) {
        LeafCall leaf;
        while (peek_leaf_call(&rest, thread, &leaf) &&
               take_leaf_call(stack, &leaf, site_of(catalog, leaf.begin.hit)))
            rest.next += HL_WORDS_OF(LeafCall);
        HlAgentHeader header;
        if (!hl_event_run_peek(&rest, &header) || header.kind != HL_AGENT_HIT || header.thread != thread)
            break;
        const guint64 *payload = hl_event_run_take(&rest, header);
        HlHitEvent event;
        memcpy(&event, payload, sizeof event);
        HlSite *site = site_of(catalog, event.hit);
        if (site)
            take_hit(stack, &(Hit){hl_hit_kind((guint32)event.hit), site, header.time, event.cfa,
                                   payload[HL_WORDS_OF(HlHitEvent)]});
    }
    *run = rest;
}

/* A signal handler may have had hits during the pause, and their time is accounted for. */
void hl_shadow_pause(HlShadowStack *stack, guint64 time, guint64 ticks)
{
    if (stack->time && time > stack->time)
        stack->owed += (gint64)(MIN(ticks, time - stack->time) * HL_TICK_PARTS);
}

void hl_shadow_init(HlShadowStack *stack, HlShadowProcess *process, HlCallContext *root)
{
    HlOpenCall *calls = g_new(HlOpenCall, FIRST_CAPACITY);
    calls[0] = (HlOpenCall){.context = root};
    *stack = (HlShadowStack){process, calls, calls, calls + FIRST_CAPACITY, .stack_top = G_MAXUINT64};
}

void hl_shadow_clear(HlShadowStack *stack, guint64 time, gboolean is_cut_short)
{
    advance(stack, time);
    while (stack->top > stack->calls)
        end_top(stack, is_cut_short || stack->top->tail != HL_TAIL_NONE ? END_UNSEEN : END_SEEN);
    g_clear_pointer(&stack->calls, g_free);
}

void hl_shadow_process_init(HlShadowProcess *process, HlCallTally *tally)
{
    *process = (HlShadowProcess){tally, hl_array_new(HlLoadedModule),
                                 g_hash_table_new_full(hash_key, equal_keys, g_free, NULL)};
}

void hl_shadow_process_clear(HlShadowProcess *process)
{
    end_all_suspended(process);
    g_hash_table_unref(process->suspended);
    g_array_unref(process->modules);
}
