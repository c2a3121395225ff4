// Methods of every kind, and some that misbehave.
using System;
using System.Runtime.CompilerServices;

class Box<T>
{
    T held;

    public T Swap(T other) { T old = held; held = other; return old; }
}

class Methods
{
    int offset = 7;

    static int Add(int a, int b) => a + b;
    static double Add(double a, double b) => a + b + 2.5;
    private int Shift(int x) => Helper(x) + offset;
    static T Larger<T>(T a, T b) where T : IComparable<T> => a.CompareTo(b) > 0 ? a : b;
    static int Length(string text) => text.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Helper(int x) => x * x;

    static int Throws() => throw new InvalidOperationException("not today");
    static void Spins() { for (;;) { } }
    static void Exits() => Environment.Exit(7);
}
