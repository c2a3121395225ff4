// An assembly's methods, and what their attributes ask for.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Hotloupe
{
    static class Catalog
    {
        public const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

        public static IEnumerable<Type> Types(Assembly assembly)
        {
            try
            {
                return assembly.GetTypes();
            }
            catch (ReflectionTypeLoadException failure) when (failure.Types.Any(each => each != null))
            {
                return failure.Types.Where(each => each != null);
            }
        }

        public static IEnumerable<MethodBase> Methods(Assembly assembly) =>
            Types(assembly)
                .Where(type => type.Namespace != "Microsoft.CodeAnalysis" && type.Namespace != "System.Runtime.CompilerServices")
                .SelectMany(type => type.GetMethods(Any | BindingFlags.DeclaredOnly).Concat<MethodBase>(type.GetConstructors(Any)))
                .Where(method => method.GetMethodBody() != null);

        // A method without any has those of the one that it overrides.
        public static IEnumerable<CustomAttributeData> Attributes(MemberInfo member, string name)
        {
            var own = member.CustomAttributes.Where(each => each.AttributeType.Name == name + "Attribute").ToList();
            MethodInfo overridden = own.Count == 0 ? Overridden(member as MethodInfo) : null;
            return overridden == null ? own : Attributes(overridden, name);
        }

        static MethodInfo Overridden(MethodInfo method)
        {
            MethodInfo root = method?.GetBaseDefinition();
            return root == null || root.DeclaringType == method.DeclaringType ? null :
                method.DeclaringType.BaseType.GetMethods(Any).FirstOrDefault(each => each.Name == root.Name && IsSame(each.GetBaseDefinition(), root));
        }

        static bool IsSame(MethodBase one, MethodBase other) => one.MetadataToken == other.MetadataToken && one.Module == other.Module;

        // Where the code of an async method or an iterator is. Any other method holds its own.
        public static MethodBase Body(MethodBase method)
        {
            var machine = method.CustomAttributes.Where(each => each.AttributeType.Name.EndsWith("StateMachineAttribute", StringComparison.Ordinal))
                .Select(each => each.ConstructorArguments.FirstOrDefault().Value).FirstOrDefault() as Type;
            Type[] types = method.DeclaringType.GetGenericArguments().Concat(Names.TypeArguments(method)).ToArray();
            if (machine != null && machine.IsGenericTypeDefinition && !method.ContainsGenericParameters)
                machine = machine.MakeGenericType(types);
            return machine?.GetMethod("MoveNext", Any) ?? method;
        }

        public static bool IsBenchmark(MethodBase method) => Attributes(method, "Benchmark").Any();

        // A static class is abstract and sealed.
        static bool IsOnlyBase(Type type) => type.IsAbstract && !type.IsSealed;

        // Once for each class that declares or inherits it, which is its ReflectedType.
        public static IEnumerable<MethodInfo> Benchmarks(Assembly assembly) =>
            Types(assembly).Where(type => !IsOnlyBase(type)).SelectMany(type => type.GetMethods(Any | BindingFlags.FlattenHierarchy)).Where(IsBenchmark);

        // The class to call a method on: its own, or if that is abstract, the first that inherits the method.
        public static Type Owner(MethodBase method)
        {
            Type own = method.DeclaringType;
            return (!IsOnlyBase(own) ? null : Types(own.Assembly).FirstOrDefault(
                type => !type.IsAbstract && type.IsSubclassOf(own) && (!method.IsVirtual || type.GetMethods(Any).Any(each => IsSame(each, method))))) ?? own;
        }

        // An attribute's argument, with the elements of an array as object[].
        public static object Value(CustomAttributeTypedArgument argument)
        {
            var items = argument.Value as IEnumerable<CustomAttributeTypedArgument>;
            if (items != null)
                return items.Select(Value).ToArray();
            return argument.ArgumentType.IsEnum ? Enum.ToObject(argument.ArgumentType, argument.Value) : argument.Value;
        }

        public static object Named(CustomAttributeData attribute, string name) =>
            attribute.NamedArguments.Where(each => each.MemberName == name).Select(each => Value(each.TypedValue)).FirstOrDefault();

        public static object BenchmarkOption(MethodBase method, string name) => Named(Attributes(method, "Benchmark").First(), name);

        // Of an attribute that takes any number of them.
        public static object[] Arguments(CustomAttributeData attribute)
        {
            object value = Value(attribute.ConstructorArguments[0]);
            return value as object[] ?? new[] { value };
        }

        static bool IsBaselineJob(CustomAttributeData job) =>
            job.Constructor.GetParameters().Any(each => each.Name == "baseline" && true.Equals(job.ConstructorArguments[each.Position].Value));

        // The runtimes that job attributes ask for, by the names that --runtime takes. The baseline comes first.
        public static IEnumerable<string> Jobs(Assembly assembly) =>
            Types(assembly).SelectMany(type => type.CustomAttributes).Concat(assembly.CustomAttributes)
                .Where(each => each.AttributeType.Name.EndsWith("JobAttribute", StringComparison.Ordinal))
                .OrderByDescending(IsBaselineJob).Select(Job).Where(each => each != null).Distinct();

        static string Job(CustomAttributeData attribute)
        {
            var choices = attribute.ConstructorArguments.Where(each => each.ArgumentType.IsEnum).Select(Value);
            string words = attribute.AttributeType.Name + " " + string.Join(" ", choices);
            string bitness = words.Contains("X86") ? "-x86" : "";
            Match core = Regex.Match(words, @"Net(?:CoreApp)?(1\d(?=_)|[235-9])");
            if (core.Success)
                return "net" + core.Groups[1].Value + bitness;
            if (Regex.IsMatch(words, "Clr|Net4|LegacyJit"))
                return "framework" + bitness;
            return words.Contains("Mono") ? "mono" + bitness : Regex.IsMatch(words, "Core|RyuJit") ? "net" + bitness : null;
        }

        // The method that `instance` names, with `types` for its class's type parameters and then its own.
        public static MethodBase Find(Assembly assembly, string instance, string types)
        {
            MethodBase method = Methods(assembly).FirstOrDefault(each => Names.Instance(each) == instance);
            if (method == null)
                throw new Refusal("the build for this runtime has no " + instance);
            Type[] given = Names.Parse(types, assembly);
            int outer = method.DeclaringType.GetGenericArguments().Length;
            int count = outer + Names.TypeArguments(method).Length;
            if (given.Length != count)
                throw new Refusal(count == 0 ? instance + " is not generic" :
                    instance + " has code only for given types\nname them, as in '" + method.Name + "<" +
                    string.Join(", ", Enumerable.Repeat("int", count)) + ">'");
            if (outer > 0)
                method = MethodBase.GetMethodFromHandle(
                    method.MethodHandle, method.DeclaringType.MakeGenericType(given.Take(outer).ToArray()).TypeHandle);
            return count > outer ? ((MethodInfo)method).MakeGenericMethod(given.Skip(outer).ToArray()) : method;
        }
    }
}
