// One way to call a method: values for its class's [Params], and its arguments.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Hotloupe
{
    class Case
    {
        const int MadeUpLength = 64;
        const int MadeUpNumber = 8;
        const BindingFlags Inherited = Catalog.Any | BindingFlags.FlattenHierarchy;

        public MethodBase Method;
        public bool IsMadeUp;
        public object[] Arguments;
        Type owner;
        KeyValuePair<MemberInfo, object>[] parameters = { };

        public IEnumerable<string> Labels =>
            parameters.Select(each => each.Value).Concat(Arguments).Select(Label);

        static string Label(object value) => value is Array
            ? Names.Short(value.GetType().GetElementType()) + "[" + ((Array)value).Length + "]"
            : Convert.ToString(value ?? "null", CultureInfo.InvariantCulture);

        // Every combination, the first values first.
        public static IEnumerable<Case> Of(MethodBase method, Type type)
        {
            var given = Catalog.Attributes(method, "Arguments").Select(Catalog.Arguments)
                .Concat(Source(type, method, "ArgumentsSource").Select(each => Spread(method, each))).ToList();
            bool isMadeUp = given.Count == 0 && method.GetParameters().Length > 0;
            if (given.Count == 0)
                given.Add(method.GetParameters().Select(each => MakeUp(each.ParameterType)).ToArray());
            var cases = given.Select(each => new Case { Method = method, owner = type, Arguments = Fit(method, each), IsMadeUp = isMadeUp });
            foreach (MemberInfo member in type.GetMembers(Inherited))
            {
                var values = Catalog.Attributes(member, "Params").SelectMany(Catalog.Arguments)
                    .Concat(Source(type, member, "ParamsSource"))
                    .Concat(Catalog.Attributes(member, "ParamsAllValues").SelectMany(_ => AllValues(member))).ToList();
                if (values.Count > 0)
                    cases = cases.SelectMany(each => values.Select(value => each.With(member, value)));
            }
            return cases;
        }

        // An array of objects holds the arguments, unless it is itself the only one.
        static object[] Spread(MethodBase method, object value)
        {
            ParameterInfo[] wanted = method.GetParameters();
            var values = value as object[];
            bool isWhole = values == null || wanted.Length == 1 && (values.Length != 1 || value.GetType() != typeof(object[]));
            return isWhole ? new[] { value } : values;
        }

        static IEnumerable<object> AllValues(MemberInfo member)
        {
            Type declared = (member as FieldInfo)?.FieldType ?? ((PropertyInfo)member).PropertyType;
            Type type = Nullable.GetUnderlyingType(declared) ?? declared;
            if (type != typeof(bool) && !type.IsEnum)
                throw new Refusal("[ParamsAllValues] needs a bool or an enum, and " + member.Name + " is neither");
            var values = type.IsEnum ? Enum.GetValues(type).Cast<object>() : new object[] { false, true };
            return type == declared ? values : new object[] { null }.Concat(values);
        }

        Case With(MemberInfo member, object value)
        {
            var copy = (Case)MemberwiseClone();
            copy.parameters = parameters.Concat(new[] { new KeyValuePair<MemberInfo, object>(member, value) }).ToArray();
            return copy;
        }

        // The attribute has a member's name, perhaps after the type that it is in.
        static IEnumerable<object> Source(Type own, MemberInfo member, string attribute) =>
            Catalog.Attributes(member, attribute).SelectMany(each =>
            {
                Type type = each.ConstructorArguments.First().Value as Type ?? own;
                var name = (string)each.ConstructorArguments.Last().Value;
                MethodInfo source = type.GetMethod(name, Inherited) ?? type.GetMethod("get_" + name, Inherited);
                if (source == null)
                    throw new Refusal(type.Name + " has no method or property " + name);
                return ((IEnumerable)source.Invoke(source.IsStatic ? null : Create(type), null)).Cast<object>();
            });

        static object[] Fit(MethodBase method, object[] values)
        {
            ParameterInfo[] wanted = method.GetParameters();
            if (wanted.Length != values.Length)
                throw new Refusal("it takes " + wanted.Length + " arguments, and its attribute gives " + values.Length);
            return values.Select((value, i) => Fit(wanted[i].ParameterType, value)).ToArray();
        }

        static object Fit(Type type, object value)
        {
            if (type.IsByRef)
                return Fit(type.GetElementType(), value);
            if (SpanElement(type) != null)
                return Fit(SpanElement(type).MakeArrayType(), (value as string)?.ToCharArray() ?? value);
            if (type.IsArray && value is object[] && !type.IsInstanceOfType(value))
            {
                var array = Array.CreateInstance(type.GetElementType(), ((object[])value).Length);
                Array.Copy((object[])value, array, array.Length);
                return array;
            }
            return type.IsPrimitive || type == typeof(decimal) ? Convert.ChangeType(value, type, CultureInfo.InvariantCulture) : value;
        }

        // Never a pointer, a delegate or anything else through which a guess could do harm.
        static object MakeUp(Type type)
        {
            if (type.IsByRef)
                return MakeUp(type.GetElementType());
            if (type == typeof(IntPtr) || type == typeof(UIntPtr) || type.IsPointer || type == typeof(string) || IsByRefLike(type))
                throw new Refusal("nothing gives its " + Names.Short(type) + " a value, as [Arguments] would");
            if (type.IsPrimitive || type == typeof(decimal))
                return Fit(type, MadeUpNumber);
            if (!type.IsArray || type.GetArrayRank() > 1)
                return Create(type);
            var array = Array.CreateInstance(type.GetElementType(), MadeUpLength);
            for (int i = 0; i < MadeUpLength; i++)
                array.SetValue(MakeUp(type.GetElementType()), i);
            return array;
        }

        // Null for other types than Span<T> and ReadOnlySpan<T>.
        public static Type SpanElement(Type type) =>
            type.Namespace == "System" && (type.Name == "Span`1" || type.Name == "ReadOnlySpan`1") && type.IsGenericType ? type.GetGenericArguments()[0] : null;

        static bool IsByRefLike(Type type) => Catalog.Attributes(type, "IsByRefLike").Any();

        static object Create(Type type)
        {
            if (IsByRefLike(type) || type.IsAbstract || type.ContainsGenericParameters || (!type.IsValueType && type.GetConstructor(Catalog.Any & ~BindingFlags.Static, null, Type.EmptyTypes, null) == null))
                throw new Refusal("no " + Names.Short(type) + " can be made without arguments");
            return Activator.CreateInstance(type, true);
        }

        // Gives the object to call the method on, after [GlobalSetup]; null if nothing needs one.
        public object SetUp()
        {
            Type type = owner;
            if (Method.IsConstructor || Method.Name == ".cctor" || Method == type.Assembly.EntryPoint)
                throw new Refusal(Method is MethodInfo ? "it is the program's entry" : "it is a constructor");
            if (type.ContainsGenericParameters)
                throw new Refusal("its class is generic, and [GenericTypeArguments] is not supported\nderive a class from it for each type");
            if (IsByRefLike(((MethodInfo)Method).ReturnType))
                throw new Refusal("it returns a ref struct");
            object target = Method.IsStatic && !Catalog.IsBenchmark(Method) || type.IsAbstract && type.IsSealed ? null : Create(type);
            foreach (var each in parameters)
            {
                var field = each.Key as FieldInfo;
                var property = each.Key as PropertyInfo;
                if (field != null && (field.IsStatic || target != null))
                    field.SetValue(target, Fit(field.FieldType, each.Value));
                else if (property != null && (property.SetMethod.IsStatic || target != null))
                    property.SetValue(target, Fit(property.PropertyType, each.Value));
            }
            Run(Hooks("GlobalSetup", target), target);
            return target;
        }

        // Hooks that name this method run instead of those that name none.
        public MethodInfo[] Hooks(string attribute, object target)
        {
            MethodInfo[] all = owner.GetMethods(Inherited).Where(hook => hook.IsStatic || target != null).ToArray();
            MethodInfo[] own = all.Where(hook => Catalog.Attributes(hook, attribute).Any(each => Targets(each).Contains(Method.Name))).ToArray();
            return own.Length > 0 ? own : all.Where(hook => Catalog.Attributes(hook, attribute).Any(each => !Targets(each).Any())).ToArray();
        }

        public static void Run(MethodInfo[] hooks, object target)
        {
            foreach (MethodInfo hook in hooks)
                Await(hook.Invoke(target, null));
        }

        // One call between its hooks, after SetUp. Reflection cannot pass a span.
        public Action Caller(object target)
        {
            MethodInfo[] before = Hooks("IterationSetup", target), after = Hooks("IterationCleanup", target);
            bool takesSpan = Method.GetParameters().Any(each => SpanElement(each.ParameterType.GetElementType() ?? each.ParameterType) != null);
            Action<object> finish = Catalog.Body(Method) == Method ? (Action<object>)(_ => { }) : RunStateMachine;
            Action<long> repeat = takesSpan ? Loop.Of((MethodInfo)Method, target, Arguments) : _ => finish(Method.Invoke(target, Arguments));
            return () =>
            {
                Run(before, target);
                repeat(1);
                Run(after, target);
            };
        }

        static void RunStateMachine(object result)
        {
            Await(result);
            IEnumerator items = (result as IEnumerable)?.GetEnumerator() ?? result as IEnumerator;
            for (int taken = 0; items != null && taken < MadeUpLength && items.MoveNext();)
                taken++;
        }

        // By name, as Mono has no ValueTask.
        static void Await(object result)
        {
            object task = result?.GetType().GetMethod("AsTask", Type.EmptyTypes)?.Invoke(result, null) ?? result;
            (task as System.Threading.Tasks.Task)?.GetAwaiter().GetResult();
        }

        // `Target` may list several, with commas.
        static IEnumerable<string> Targets(CustomAttributeData hook)
        {
            var listed = (Catalog.Named(hook, "Target") as string ?? "").Split(',').Select(each => each.Trim());
            return listed.Concat((Catalog.Named(hook, "Targets") as object[] ?? new object[0]).Cast<string>()).Where(each => each != "");
        }
    }
}
