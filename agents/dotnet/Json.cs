// Writes the little JSON that the harness reports. Mono's class library has no writer.
using System;
using System.Collections;
using System.Globalization;
using System.Linq;

namespace Hotloupe
{
    static class Json
    {
        // Takes null, strings, booleans, integers, lists, and anonymous objects of those.
        public static string Of(object value)
        {
            if (value == null)
                return "null";
            if (value is string)
                return "\"" + string.Concat(((string)value).Select(Escape)) + "\"";
            if (value is bool)
                return (bool)value ? "true" : "false";
            if (value.GetType().IsPrimitive)
                return Convert.ToString(value, CultureInfo.InvariantCulture);
            if (value is IEnumerable)
                return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(Of)) + "]";
            var members = value.GetType().GetProperties().Select(each => Of(each.Name) + ":" + Of(each.GetValue(value)));
            return "{" + string.Join(",", members) + "}";
        }

        static string Escape(char c) => c < ' ' || c == '"' || c == '\\' ? "\\u" + ((int)c).ToString("x4") : c.ToString();
    }
}
