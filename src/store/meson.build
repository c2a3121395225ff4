core_sources += files(
  'batch.c',
  'blob.c',
  'database.c',
  'export.c',
  'folder.c',
  'heap.c',
  'journal.c',
  'limits.c',
  'newest.c',
  'reader.c',
  'recorded.c',
  'writer.c',
)
