// Where Mono put a method's code, asked through its embedding API.
#if !NET
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Hotloupe
{
    static class Runtime
    {
        public static readonly bool CountsAcrossCollections = false;

        const string Self = "__Internal";

        [DllImport(Self)] static extern IntPtr mono_get_root_domain();
        [DllImport(Self)] static extern IntPtr mono_jit_info_table_find(IntPtr domain, IntPtr address);
        [DllImport(Self)] static extern IntPtr mono_jit_info_get_code_start(IntPtr info);
        [DllImport(Self)] static extern int mono_jit_info_get_code_size(IntPtr info);
        [DllImport(Self)] static extern IntPtr mono_jit_info_get_method(IntPtr info);
        [DllImport(Self)] static extern IntPtr mono_debug_lookup_method(IntPtr method);
        [DllImport(Self)] static extern IntPtr mono_debug_method_lookup_location(IntPtr debugInfo, int ilOffset);
        [DllImport(Self)] static extern IntPtr mono_debug_lookup_source_location(IntPtr method, int offset, IntPtr domain);
        [DllImport(Self)] static extern void mono_debug_free_source_location(IntPtr location);

        // Mono compiles a method once.
        public static bool IsFinal(MethodBase method) => true;
        public static long CompiledMethods() => 0;

        public static long AllocatedBytes() => GC.GetAllocatedBytesForCurrentThread();

        public static Dictionary<long, MethodBase> Entries(MethodBase method) => new Dictionary<long, MethodBase>();

        public static List<Line> SourceLines(MethodBase method)
        {
            IntPtr info = mono_debug_lookup_method(method.MethodHandle.Value);
            int size = info == IntPtr.Zero ? 0 : method.GetMethodBody().GetILAsByteArray().Length;
            return Gather(size, offset => mono_debug_method_lookup_location(info, offset));
        }

        public static Code[] Compile(MethodBase method)
        {
            IntPtr domain = mono_get_root_domain();
            IntPtr info = mono_jit_info_table_find(domain, method.MethodHandle.GetFunctionPointer());
            if (info == IntPtr.Zero)
                throw new Refusal("Mono reaches its code through a trampoline, as for a generic that reference types share\ngive it value types");
            var code = new Code { start = (long)Unsigned(mono_jit_info_get_code_start(info)), size = mono_jit_info_get_code_size(info) };
            code.lines = Gather(code.size, offset => mono_debug_lookup_source_location(mono_jit_info_get_method(info), offset, domain));
            return new[] { code };
        }

        static ulong Unsigned(IntPtr address) => IntPtr.Size == 4 ? (uint)address.ToInt32() : (ulong)address.ToInt64();

        static List<Line> Gather(int size, Func<int, IntPtr> locate)
        {
            var lines = new List<Line>();
            for (int offset = 0; offset < size; offset++)
            {
                IntPtr location = locate(offset);
                if (location == IntPtr.Zero)
                    continue;
                int line = Marshal.ReadInt32(location, IntPtr.Size);
                if (line != lines.LastOrDefault()?.line)
                    lines.Add(new Line { offset = offset, file = Marshal.PtrToStringAnsi(Marshal.ReadIntPtr(location)), line = line });
                mono_debug_free_source_location(location);
            }
            return lines;
        }
    }
}
#endif
