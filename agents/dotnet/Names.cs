// Types and methods as C# spells them, and back.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Hotloupe
{
    static class Names
    {
        static readonly Dictionary<Type, string> Keywords = new Dictionary<Type, string>
        {
            { typeof(bool), "bool" }, { typeof(byte), "byte" }, { typeof(sbyte), "sbyte" }, { typeof(char), "char" },
            { typeof(short), "short" }, { typeof(ushort), "ushort" }, { typeof(int), "int" }, { typeof(uint), "uint" },
            { typeof(long), "long" }, { typeof(ulong), "ulong" }, { typeof(float), "float" }, { typeof(double), "double" },
            { typeof(decimal), "decimal" }, { typeof(string), "string" }, { typeof(object), "object" },
            { typeof(IntPtr), "nint" }, { typeof(UIntPtr), "nuint" },
        };

        static string Bare(Type type) => type.Name.Split('`')[0];

        static string Arguments(Type[] types) => types.Length == 0 ? "" : "<" + string.Join(", ", types.Select(Short)) + ">";

        public static string Short(Type type)
        {
            if (type.IsByRef)
                return "ref " + Short(type.GetElementType());
            if (type.HasElementType)
                return Short(type.GetElementType()) + (type.IsArray ? "[" + new string(',', type.GetArrayRank() - 1) + "]" : "*");
            return Keywords.ContainsKey(type) ? Keywords[type] : Bare(type) + Arguments(type.GetGenericArguments());
        }

        public static string Qualified(Type type) =>
            (type.IsNested ? Qualified(type.DeclaringType) + "." : type.Namespace == null ? "" : type.Namespace + ".") + Bare(type);

        public static string Of(MethodBase method) => Qualified(method.DeclaringType) + "." + method.Name;

        public static string Signature(MethodBase method) =>
            "(" + string.Join(", ", method.GetParameters().Select(each => Short(each.ParameterType))) + ")";

        public static Type[] TypeArguments(MethodBase method) =>
            method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes;

        public static string Instance(MethodBase method) =>
            Qualified(method.DeclaringType) + Arguments(method.DeclaringType.GetGenericArguments()) + "." + method.Name +
            Arguments(TypeArguments(method)) + Signature(method);

        // The types in a list such as "int, List<string>".
        public static Type[] Parse(string list, Assembly assembly)
        {
            var types = new List<Type>();
            for (int at = 0, start = 0, depth = 0; at <= list.Length && list.Length > 0; at++)
            {
                char c = at < list.Length ? list[at] : ',';
                depth += c == '<' ? 1 : c == '>' ? -1 : 0;
                if (c != ',' || depth > 0)
                    continue;
                types.Add(ParseOne(list.Substring(start, at - start).Trim(), assembly));
                start = at + 1;
            }
            return types.ToArray();
        }

        static Type ParseOne(string text, Assembly assembly)
        {
            if (text.EndsWith("[]", StringComparison.Ordinal))
                return ParseOne(text.Substring(0, text.Length - 2), assembly).MakeArrayType();
            int open = text.IndexOf('<');
            Type[] arguments = Parse(open < 0 ? "" : text.Substring(open + 1, text.Length - open - 2), assembly);
            string name = open < 0 ? text : text.Substring(0, open);
            Type found = Keywords.FirstOrDefault(each => each.Value == name).Key ??
                Catalog.Types(assembly).Concat(typeof(object).Assembly.GetExportedTypes()).FirstOrDefault(
                    each => (Bare(each) == name || Qualified(each) == name) && each.GetGenericArguments().Length == arguments.Length);
            if (found == null)
                throw new Refusal("there is no type '" + text + "' in the assembly or the core library");
            return open < 0 ? found : found.MakeGenericType(arguments);
        }
    }
}
