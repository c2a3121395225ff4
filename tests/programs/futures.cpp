// Threads that wait near their entry, as idle workers do, but for something that they need in order to go on.
#include <condition_variable>
#include <future>
#include <thread>

static std::mutex mutex;
static std::condition_variable changed;
static bool is_loaded;

static void render(const std::shared_future<int> &answer)
{
    answer.get();
}

static void populate_cache()
{
    std::unique_lock<std::mutex> guard(mutex);
    while (!is_loaded)
        changed.wait(guard);
}

int main()
{
    std::promise<int> promise;
    std::shared_future<int> answer = promise.get_future();
    std::thread threads[] = {std::thread(render, answer), std::thread(render, answer),
                             std::thread(populate_cache)};
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    promise.set_value(1);
    {
        std::lock_guard<std::mutex> guard(mutex);
        is_loaded = true;
    }
    changed.notify_all();
    for (std::thread &thread : threads)
        thread.join();
}
