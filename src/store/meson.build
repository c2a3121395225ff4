core_sources += files(
  'blob.c',
  'database.c',
  'folder.c',
  'reader.c',
  'recorded.c',
  'writer.c',
)
