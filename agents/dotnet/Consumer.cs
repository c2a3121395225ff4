// BenchmarkDotNet's way to keep the JIT from dropping a result, and to run a lazy query to its end.
using System.Collections;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace BenchmarkDotNet.Engines
{
    public class Consumer
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Consume<T>(T value) { }
    }

    public static class ConsumerExtensions
    {
        public static void Consume<T>(this IEnumerable<T> values, Consumer consumer)
        {
            foreach (T value in values)
                consumer.Consume(value);
        }

        public static void Consume(this IEnumerable values, Consumer consumer)
        {
            foreach (object value in values)
                consumer.Consume(value);
        }
    }

    public static class DeadCodeEliminationHelper
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void KeepAliveWithoutBoxing<T>(T value) { }
    }
}
