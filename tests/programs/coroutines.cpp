// The time goes to two coroutines, whose bodies the compiler moves into functions of its own.
#include <coroutine>
#include <initializer_list>

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

volatile unsigned long sink;

struct Server {
    Task serve(unsigned long steps);
};

Task Server::serve(unsigned long steps)
{
    for (unsigned long i = 0; i < steps; i++)
        sink = sink * 3 + i; // serving
    co_return;
}

Task count(unsigned long steps)
{
    for (unsigned long i = 0; i < steps; i++)
        sink = sink * 5 + i; // counting
    co_return;
}

int main()
{
    Server server;
    for (Task task : {server.serve(50000000), count(50000000)}) {
        task.handle.resume();
        task.handle.destroy();
    }
}
