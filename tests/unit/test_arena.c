/* Buffers and their merge, under seeded schedules and under real threads, and the table of live blocks. */
#include "record/agent/merge.h"
#include "record/heap/blocks.h"
#include "unit.h"

#include <stdlib.h>

#define BUFFERS 8
#define THREADS 12
#define TOKENS 5

/* An event says that its thread has a token for the nth time that anybody has, as a block goes from a free to
 * a malloc. So the order of each token's events is known, and so is that of each thread's. */
typedef struct {
    HlArena *arena;
    HlArenaReader *reader;
    _Atomic guint64 clock;
    guint64 written_of_thread[THREADS];
    guint64 written_of_token[TOKENS];
    GMutex tokens[TOKENS];
    guint64 read_of_thread[THREADS];
    guint64 read_of_token[TOKENS];
    guint64 read;
    guint rounds_finished;
    void (*take_event)(gpointer world, HlAgentHeader header, const guint64 *words);
} World;

typedef struct {
    World *world;
    guint number;
    HlBufferWriter buffer;
    guint64 *unpublished; /* an event that is written, while its buffer is still locked */
    guint token;
} Thread;

static void take(gpointer data, HlAgentHeader header, const guint64 *words)
{
    World *world = data;
    const guint64 *tail = words + HL_WORDS_OF(HlAgentHeader);
    assert_int_equal(tail[0], world->read_of_thread[header.thread]++);
    assert_int_equal(tail[2], world->read_of_token[tail[1]]++);
    assert_int_equal(words[header.length - 1], header.time);
    world->read++;
}

static void take_run(gpointer data, HlEventRun *run)
{
    World *world = data;
    for (HlAgentHeader header; hl_event_run_peek(run, &header); hl_event_run_take(run, header))
        world->take_event(world, header, run->next);
}

static void finish(gpointer data)
{
    ((World *)data)->rounds_finished++;
}

static void merge(World *world, void (*take_event)(gpointer, HlAgentHeader, const guint64 *))
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    g_ptr_array_add(readers, world->reader);
    guint before = world->rounds_finished;
    world->take_event = take_event;
    hl_merge_arenas(readers, &(HlMergeListener){take_run, finish});
    assert_int_equal(world->rounds_finished, before + 1);
}

static void open_world(World *world)
{
    *world = (World){aligned_alloc(64, hl_arena_size(BUFFERS))};
    memset(world->arena, 0, hl_arena_size(BUFFERS));
    world->reader = hl_arena_reader_new(world->arena, BUFFERS, world);
}

static void close_world(World *world)
{
    hl_arena_reader_mark_ended(world->reader);
    merge(world, take);
    assert_memory_equal(world->read_of_thread, world->written_of_thread, sizeof world->read_of_thread);
    assert_int_equal(hl_arena_reader_damaged(world->reader), 0);
    hl_arena_reader_free(world->reader);
    free(world->arena);
}

/* The thread must hold `token`. FALSE if no buffer is vacant. */
static gboolean begin_event(Thread *thread, guint token, guint16 length)
{
    World *world = thread->world;
    bool should_wake = false;
    guint64 *at = hl_buffer_reserve(&thread->buffer, length, true);
    if (!at)
        at = hl_buffer_claim(&thread->buffer, world->arena, BUFFERS, true, &should_wake);
    /* Half of the threads are like those of the timer agent. */
    if (!at && thread->number % 2)
        at = hl_buffer_take_over(&thread->buffer, world->arena, BUFFERS, length);
    if (!at)
        return FALSE;
    HlAgentHeader header = {HL_AGENT_MAPPING, length, thread->number, ++world->clock};
    memcpy(at, &header, sizeof header);
    at[2] = world->written_of_thread[thread->number]++;
    at[3] = token;
    at[4] = world->written_of_token[token]++;
    at[length - 1] = header.time;
    thread->unpublished = at;
    thread->token = token;
    return TRUE;
}

static void publish_event(Thread *thread)
{
    HlAgentHeader header;
    memcpy(&header, thread->unpublished, sizeof header);
    hl_buffer_publish(&thread->buffer, header.length);
    thread->unpublished = NULL;
}

static guint16 random_length(GRand *random)
{
    return (guint16)g_rand_int_range(random, 6, g_rand_int_range(random, 0, 10) ? 20 : HL_MAX_TAIL_WORDS);
}

static void step_threads(Thread *threads, gboolean *is_held, GRand *random)
{
    for (int steps = g_rand_int_range(random, 0, 60); steps > 0; steps--) {
        Thread *thread = &threads[g_rand_int_range(random, 0, THREADS)];
        guint token = (guint)g_rand_int_range(random, 0, TOKENS);
        if (thread->unpublished) {
            publish_event(thread);
            is_held[thread->token] = FALSE;
        } else if (!is_held[token]) {
            is_held[token] = begin_event(thread, token, random_length(random));
        }
    }
}

/* There are more threads than buffers, and they stop anywhere, also between the two looks and inside an
 * event. */
static void any_schedule_gives_every_event_in_order(void **state)
{
    for (guint32 seed = 0; seed < 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        World world;
        open_world(&world);
        Thread threads[THREADS];
        gboolean is_held[TOKENS] = {0};
        for (guint i = 0; i < THREADS; i++)
            threads[i] = (Thread){&world, i, {i + 1}};
        for (int round = 0; round < 300; round++) {
            step_threads(threads, is_held, random);
            guint64 published = world.clock;
            for (guint i = 0; i < THREADS; i++)
                published -= threads[i].unpublished != NULL;
            hl_arena_reader_mark_due(world.reader);
            step_threads(threads, is_held, random);
            /* The recorder takes in a call that is made here, so the agent must be free to call again. */
            world.arena->is_wake_pending = TRUE;
            merge(&world, take);
            assert_false(world.arena->is_wake_pending);
            assert_true(world.read >= published);
        }
        for (guint i = 0; i < THREADS; i++)
            if (threads[i].unpublished)
                publish_event(&threads[i]);
        assert_true(world.clock > 1000);
        close_world(&world);
    }
}

#define EVENTS_PER_THREAD 20000

static gpointer write_events(gpointer data)
{
    Thread *thread = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(thread->number);
    for (int written = 0; written < EVENTS_PER_THREAD;) {
        guint token = (guint)g_rand_int_range(random, 0, TOKENS);
        g_mutex_lock(&thread->world->tokens[token]);
        gboolean has_room = begin_event(thread, token, 6);
        if (has_room)
            publish_event(thread);
        g_mutex_unlock(&thread->world->tokens[token]);
        if (has_room)
            written++;
        else
            g_usleep(100);
    }
    return NULL;
}

/* Only here can a thread write between the reader's looks at two buffers. */
static void real_threads_give_every_event_in_order(void **state)
{
    World world;
    open_world(&world);
    Thread threads[THREADS];
    GThread *handles[THREADS];
    for (guint i = 0; i < THREADS; i++) {
        threads[i] = (Thread){&world, i, {i + 1}};
        handles[i] = g_thread_new("writer", write_events, &threads[i]);
    }
    while (world.read < (guint64)THREADS * EVENTS_PER_THREAD) {
        hl_arena_reader_mark_due(world.reader);
        merge(&world, take);
    }
    for (guint i = 0; i < THREADS; i++)
        g_thread_join(handles[i]);
    close_world(&world);
}

static void take_anything(gpointer data, HlAgentHeader header, const guint64 *words)
{
    World *world = data;
    gsize position = (gsize)(words - world->arena->buffers[0]);
    assert_true(position % HL_BUFFER_WORDS + header.length <= HL_BUFFER_WORDS &&
                position / HL_BUFFER_WORDS < BUFFERS);
    assert_true(header.kind < HL_AGENT_KINDS &&
                header.length >= hl_event_fixed_words(hl_event_layout(header.kind)));
    world->read++;
}

static void a_scribbled_arena_is_read_within_bounds(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    World world;
    open_world(&world);
    world.arena->claims = G_MAXUINT64;
    for (int round = 0; round < 300; round++) {
        for (guint i = 0; i < BUFFERS; i++) {
            world.arena->states[i].word = g_rand_int(random) & (HL_BUFFER_FULL | HL_BUFFER_BUSY | 0xfff);
            for (guint word = 0; word < HL_BUFFER_WORDS; word++)
                world.arena->buffers[i][word] = g_rand_int(random) & 0x3f0007;
        }
        hl_arena_reader_mark_due(world.reader);
        merge(&world, take_anything);
    }
    assert_true(world.read > 1000 && hl_arena_reader_damaged(world.reader) > 100);
    hl_arena_reader_free(world.reader);
    free(world.arena);
}

static void the_table_of_blocks_is_a_map_that_follows_what_is_live(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    g_autoptr(GHashTable) model = g_hash_table_new(NULL, NULL);
    HlBlocks blocks = {0};
    guint most_live = 0;
    for (guint64 step = 1; step < 200000; step++) {
        /* Near one another, and at the same place of different pages, in a range that grows. */
        guint64 address = 16 * (guint64)g_rand_int_range(random, 1, 64) +
                          4096 * (guint64)g_rand_int_range(random, 0, 1 + (int)(step / 1000));
        guint64 expected = GPOINTER_TO_SIZE(g_hash_table_lookup(model, GSIZE_TO_POINTER(address)));
        const HlBlock *taken = hl_blocks_take(&blocks, address);
        assert_int_equal(taken ? taken->size : 0, expected);
        g_hash_table_remove(model, GSIZE_TO_POINTER(address));
        if (g_rand_int_range(random, 0, 3) > 0) {
            gboolean is_new;
            hl_blocks_place(&blocks, address, &is_new)->size = step;
            assert_true(is_new);
            assert_int_equal(hl_blocks_place(&blocks, address, &is_new)->size, step);
            assert_false(is_new);
            g_hash_table_insert(model, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(step));
        }
        most_live = MAX(most_live, g_hash_table_size(model));
    }
    HlBlockScan scan = {0};
    for (const HlBlock *block; (block = hl_blocks_next(&blocks, &scan));)
        assert_true(g_hash_table_remove(model, GSIZE_TO_POINTER(block->address)));
    assert_int_equal(g_hash_table_size(model), 0);
    assert_int_equal(blocks.used, most_live + 1);
    hl_blocks_clear(&blocks);
}

static void blocks_of_any_alignment_spread_over_the_chains(void **state)
{
    enum { COUNT = 60000, MOST_STEPS_PER_BLOCK = 2 };
    for (guint64 stride = 16; stride <= 1U << 28; stride *= 2) {
        HlBlocks blocks = {0};
        for (guint64 i = 1; i <= COUNT; i++)
            hl_blocks_place(&blocks, 0x555500000000 + i * stride, &(gboolean){0});
        guint64 steps = 0;
        for (guint32 slot = 1; slot < blocks.used; slot++)
            for (guint32 later = slot; later; later = blocks.slots[later].next)
                steps++;
        assert_in_range(steps, COUNT, MOST_STEPS_PER_BLOCK * COUNT);
        hl_blocks_clear(&blocks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_alignment_spread_over_the_chains),
        cmocka_unit_test(any_schedule_gives_every_event_in_order),
        cmocka_unit_test(real_threads_give_every_event_in_order),
        cmocka_unit_test(a_scribbled_arena_is_read_within_bounds),
        cmocka_unit_test(the_table_of_blocks_is_a_map_that_follows_what_is_live)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
