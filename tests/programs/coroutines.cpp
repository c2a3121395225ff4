// The time goes to two coroutines, whose bodies the compiler moves into functions of its own. The others run
// for a moment, and are there for their names.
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

    Task peek(unsigned long step) const
    {
        sink = step * 7;
        co_return;
    }

    static Task start(unsigned long step)
    {
        sink = step * 9;
        co_return;
    }

    template <class Step> Task take(Step step)
    {
        sink = step * 11;
        co_return;
    }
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

static Task local(unsigned char step)
{
    sink = step * 13;
    co_return;
}

static Task local(unsigned long step)
{
    sink = step * 15;
    co_return;
}

namespace net
{
Task send(unsigned long step)
{
    sink = step * 17;
    co_return;
}
} // namespace net

namespace
{
Task hidden(unsigned long step)
{
    sink = step * 19;
    co_return;
}
} // namespace

int main()
{
    Server server;
    auto lambda = [](unsigned long step) -> Task {
        sink = step * 21;
        co_await std::suspend_never{};
    };
    for (Task task : {server.serve(200000000), count(200000000), server.peek(sink), Server::start(sink),
                      server.take(sink + 1), local((unsigned char)sink), local(sink), net::send(sink),
                      hidden(sink), lambda(sink)}) {
        task.handle.resume();
        task.handle.destroy();
    }
}
