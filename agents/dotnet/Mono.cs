// Where Mono put a method's code, asked through its embedding API.
#if !NET
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Hotloupe
{
    static class Runtime
    {
        const string Self = "__Internal";

        [DllImport(Self)] static extern IntPtr mono_pmip(IntPtr address);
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

        // The trampolines of x86 calls that have not run yet. Bytes that only look like a call lead to none.
        public static Dictionary<long, string> Entries(MethodBase method)
        {
            var entries = new Dictionary<long, string>();
            IntPtr info = InfoOf(method);
            IntPtr start = mono_jit_info_get_code_start(info);
            for (int at = 0; at + 5 <= mono_jit_info_get_code_size(info); at++)
            {
                if (Marshal.ReadByte(start, at) != 0xe8)
                    continue;
                IntPtr callee = start + at + 5 + Marshal.ReadInt32(start, at + 1);
                Match match = Regex.Match(Marshal.PtrToStringAnsi(mono_pmip(callee)) ?? "", @"trampoline for .*?([^ ]+) \(");
                if (match.Success)
                    entries[(long)Unsigned(callee)] = match.Groups[1].Value.Replace("object:__icall_wrapper_", "").Replace(':', '.');
            }
            return entries;
        }

        public static List<Line> SourceLines(MethodBase method)
        {
            IntPtr info = mono_debug_lookup_method(method.MethodHandle.Value);
            int size = info == IntPtr.Zero ? 0 : method.GetMethodBody().GetILAsByteArray().Length;
            return Gather(size, offset => mono_debug_method_lookup_location(info, offset));
        }

        public static Code[] Compile(MethodBase method)
        {
            IntPtr domain = mono_get_root_domain();
            IntPtr info = InfoOf(method);
            var code = new Code { start = (long)Unsigned(mono_jit_info_get_code_start(info)), size = mono_jit_info_get_code_size(info) };
            code.lines = Gather(code.size, offset => mono_debug_lookup_source_location(mono_jit_info_get_method(info), offset, domain));
            return new[] { code };
        }

        static IntPtr InfoOf(MethodBase method)
        {
            IntPtr info = mono_jit_info_table_find(mono_get_root_domain(), method.MethodHandle.GetFunctionPointer());
            if (info == IntPtr.Zero)
                throw new Refusal("Mono reaches its code only through a trampoline\nif it is generic, give it value types");
            return info;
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
