// Heavy does three times the work of Light. A round spans many samples: one of about a millisecond would beat
// against the sampler.
using System;
using System.Runtime.CompilerServices;

namespace Demo
{
    static class Split
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        static ulong Heavy(ulong x)
        {
            for (int i = 0; i < 6000000; i++)
                x = (x ^ x >> 29) * 0x2545f491;
            return x;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static ulong Light(ulong x)
        {
            for (int i = 0; i < 2000000; i++)
                x = (x ^ x >> 29) * 0x2545f491;
            return x;
        }

        static void Main()
        {
            ulong x = 1;
            for (int round = 0; round < 250; round++)
                x = Light(Heavy(x));
            Console.WriteLine(x);
        }
    }
}
