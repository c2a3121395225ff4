// Reads the events of a .nettrace file (versions 4 and 5) that is still being written.
#if NET
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

namespace Hotloupe
{
    static class NetTrace
    {
        const int FileHeaderSize = 32;
        const int TypeHeaderSize = 11;
        const int TraceObjectSize = 48;

        // Each event's id and payload, as far as the file has whole blocks, in order of time: the file has them thread by thread.
        public static IEnumerable<(int, BinaryReader)> Read(string path)
        {
            var events = new List<(long Time, int Id, BinaryReader Payload)>();
            var ids = new Dictionary<long, int>();
            var copy = new MemoryStream();
            using (var file = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite))
                file.CopyTo(copy);
            var reader = new BinaryReader(copy);
            try
            {
                for (copy.Position = FileHeaderSize; ; reader.ReadByte())
                {
                    Take(reader, TypeHeaderSize);
                    string type = Encoding.ASCII.GetString(Take(reader, reader.ReadInt32()));
                    reader.ReadByte();
                    int size = type == "Trace" ? TraceObjectSize : reader.ReadInt32();
                    Take(reader, type == "Trace" ? 0 : (int)(-copy.Position & 3));
                    BinaryReader block = Over(Take(reader, size));
                    if (type == "EventBlock")
                        foreach (var (time, kind, payload) in Events(block))
                            events.Add((time, ids.GetValueOrDefault(kind), payload));
                    else if (type == "MetadataBlock")
                        foreach (var (_, _, payload) in Events(block))
                            ids[payload.ReadInt32()] = ReadText(payload) == "Microsoft-Windows-DotNETRuntime" ? payload.ReadInt32() : 0;
                }
            }
            catch (EndOfStreamException)
            {
                return events.OrderBy(each => each.Time).Select(each => (each.Id, each.Payload));
            }
        }

        // An event's header has a bit for each field that differs from the event before.
        static IEnumerable<(long, long, BinaryReader)> Events(BinaryReader block)
        {
            block.BaseStream.Position = block.ReadUInt16();
            for (long time = 0, kind = 0, size = 0; block.BaseStream.Position < block.BaseStream.Length;)
            {
                int has = block.ReadByte();
                kind = (has & 1) != 0 ? block.Read7BitEncodedInt64() : kind;
                int unusedNumbers = 3 * (has >> 1 & 1) + (has >> 2 & 1) + (has >> 3 & 1);
                for (int i = 0; i < unusedNumbers; i++)
                    block.Read7BitEncodedInt64();
                time += block.Read7BitEncodedInt64();
                Take(block, 16 * ((has >> 4 & 1) + (has >> 5 & 1)));
                size = (has & 128) != 0 ? block.Read7BitEncodedInt64() : size;
                yield return (time, kind, Over(Take(block, (int)size)));
            }
        }

        public static string ReadText(BinaryReader reader)
        {
            var text = new StringBuilder();
            for (ushort unit; (unit = reader.ReadUInt16()) != 0;)
                text.Append((char)unit);
            return text.ToString();
        }

        static BinaryReader Over(byte[] bytes) => new BinaryReader(new MemoryStream(bytes));

        static byte[] Take(BinaryReader reader, int count)
        {
            byte[] bytes = reader.ReadBytes(count);
            return bytes.Length == count ? bytes : throw new EndOfStreamException();
        }
    }
}
#endif
