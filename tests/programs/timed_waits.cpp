// Waits through the standard library, and prints "FUNCTION waited NANOSECONDS" by its own clock.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
constexpr int rounds = 50;
constexpr std::chrono::milliseconds delay(60);

#define WAITER __attribute__((noinline)) void
#define TIMED(statement)                                                           \
    do {                                                                           \
        auto start = Clock::now();                                                 \
        statement;                                                                 \
        std::printf("%s waited %ld\n", __func__,                                   \
                    (long)std::chrono::nanoseconds(Clock::now() - start).count()); \
    } while (0)

namespace store
{
std::mutex table_lock;
std::shared_mutex index_lock;
} // namespace store

// The thread has the lock by the time that this returns.
template <typename Lock> __attribute__((noinline)) std::thread hold(Lock &lock)
{
    std::promise<void> has_it;
    auto taken = has_it.get_future();
    std::thread holder([&lock, has_it = std::move(has_it)]() mutable {
        std::lock_guard<Lock> guard(lock);
        has_it.set_value();
        std::this_thread::sleep_for(delay);
    });
    taken.wait();
    return holder;
}

template <typename Action> __attribute__((noinline)) std::thread later(Action action)
{
    return std::thread([action] {
        std::this_thread::sleep_for(delay);
        action();
    });
}

WAITER finish(std::thread &thread)
{
    thread.join();
}

WAITER on_sleep()
{
    TIMED(std::this_thread::sleep_for(delay));
}

WAITER on_mutex()
{
    TIMED(store::table_lock.lock());
    store::table_lock.unlock();
}

WAITER on_rwlock()
{
    TIMED(store::index_lock.lock_shared());
    store::index_lock.unlock_shared();
}

WAITER on_condition(std::mutex &mutex, std::condition_variable &changed, const bool &flag)
{
    std::unique_lock<std::mutex> guard(mutex);
    while (!flag)
        TIMED(changed.wait(guard));
}

WAITER on_join(std::thread &thread)
{
    TIMED(thread.join());
}

int main()
{
    void (*const trials[])() = {
        on_sleep,
        [] {
            auto holder = hold(store::table_lock);
            on_mutex();
            finish(holder);
        },
        [] {
            auto holder = hold(store::index_lock);
            on_rwlock();
            finish(holder);
        },
        [] {
            std::mutex mutex;
            std::condition_variable changed;
            bool flag = false;
            auto helper = later([&] {
                std::lock_guard<std::mutex> guard(mutex);
                flag = true;
                changed.notify_one();
            });
            on_condition(mutex, changed, flag);
            finish(helper);
        },
        [] {
            auto helper = later([] {});
            on_join(helper);
        },
    };
    std::vector<std::thread> threads;
    for (auto trial : trials)
        threads.emplace_back([trial] {
            for (int round = 0; round < rounds; round++)
                trial();
        });
    for (auto &thread : threads)
        finish(thread);
}
