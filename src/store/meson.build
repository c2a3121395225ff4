core_sources += files(
  'batch.c',
  'blob.c',
  'database.c',
  'folder.c',
  'heap.c',
  'journal.c',
  'limits.c',
  'reader.c',
  'recorded.c',
  'writer.c',
)
