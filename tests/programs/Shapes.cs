// Work in each kind of method that the compiler makes up a name for, and one hot line.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Demo
{
    struct Cell<T>
    {
        public T Value;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Churn<U>(long x, List<U> unused, T[] others)
        {
            for (int i = 0; i < Shapes.Steps; i++) x = x * 31 + (x >> 7);
            return x;
        }
    }

    static class Shapes
    {
        public const int Steps = 100000;
        static readonly long[] table = new long[1024];

        static long Mix(long x) => x * 31 + (x >> 7);

        [MethodImpl(MethodImplOptions.NoInlining)]
        static long Lines(long x, long divisor)
        {
            for (int i = 0; i < Steps; i++)
            {
                x = Mix(x);
                table[i & 1023] = x / divisor / (divisor + 2) % (divisor + 4) + table[(i - 1) & 1023] / divisor; // hot
                x += i;
            }
            return x;
        }

        static async Task<long> Fetch(long x)
        {
            await Task.Yield();
            for (int i = 0; i < Steps; i++) x = x * 31 + (x >> 7); // in Fetch
            return x;
        }

        static IEnumerable<long> Walk(long x, int count)
        {
            for (int i = 0; i < Steps; i++) x = x * 31 + (x >> 7); // in Walk
            yield return x;
        }

        static long Host(long seed)
        {
            [MethodImpl(MethodImplOptions.NoInlining)]
            long Local(long x)
            {
                for (int i = 0; i < Steps; i++) x = x * 31 + (x >> 7);
                return x + seed;
            }
            Func<long, Task<long>> later = async x => // the lambda
            { for (int i = 0; i < Steps; i++) x = x * 31 + (x >> 7); await Task.Yield(); return x; };
            return later(Local(seed)).Result;
        }

        static void Main()
        {
            long x = 1;
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1500;)
            {
                x = Lines(x, 3 + (x & 1));
                x = Fetch(x).Result;
                foreach (long each in Walk(x, 1))
                    x = each;
                x = new Cell<int>().Churn(Host(x), new List<double>(), null);
            }
        }
    }
}
