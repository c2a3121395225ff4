/* Linux may queue a new thread behind its creator, and move it to an idle processor only some milliseconds
 * later. That is as long as many tasks take. So a thread is created with an affinity that leaves out its
 * creator's processor, and gets the whole affinity back at once. */
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#define MOST_THREADS 8

struct HlTask {
    GThreadFunc work;
    gpointer data;
    gboolean has_thread;
    pthread_t thread;
};

static gboolean start_thread_elsewhere(HlTask *task)
{
    cpu_set_t allowed;
    /* This fails with more processors than the set can hold. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return pthread_create(&task->thread, NULL, task->work, task->data) == 0;
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    pthread_attr_t attributes;
    if (CPU_COUNT(&others) == 0 || pthread_attr_init(&attributes) != 0)
        return FALSE;
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    gboolean has_started = pthread_create(&task->thread, &attributes, task->work, task->data) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        pthread_setaffinity_np(task->thread, sizeof allowed, &allowed);
    return has_started;
}

HlTask *hl_task_start(GThreadFunc work, gpointer data)
{
    HlTask *task = g_new(HlTask, 1);
    *task = (HlTask){work, data};
    /* The thread inherits this mask. So it cannot take a signal that its creator later reads from a signalfd.
     */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    task->has_thread = start_thread_elsewhere(task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return task;
}

gpointer hl_task_finish(HlTask *task)
{
    gpointer result = NULL;
    if (task->has_thread)
        pthread_join(task->thread, &result);
    else
        result = task->work(task->data);
    g_free(task);
    return result;
}

/* Each thread takes the next index from one counter, so pieces of unequal size even out. */
typedef struct {
    HlParallelWork *work;
    gpointer data;
    guint count;
    gint next;
} Queue;

static gpointer drain(gpointer data)
{
    Queue *queue = data;
    for (guint index; (index = (guint)g_atomic_int_add(&queue->next, 1)) < queue->count;)
        queue->work(index, queue->data);
    return NULL;
}

void hl_parallel_for(guint count, guint least_share, HlParallelWork *work, gpointer data)
{
    Queue queue = {work, data, count};
    guint threads = MIN(count / least_share, MOST_THREADS);
    if (threads > 1)
        threads = MIN(threads, g_get_num_processors());
    HlTask *tasks[MOST_THREADS] = {NULL};
    for (guint i = 1; i < threads; i++)
        tasks[i] = hl_task_start(drain, &queue);
    drain(&queue);
    for (guint i = 1; i < threads; i++)
        hl_task_finish(tasks[i]);
}
