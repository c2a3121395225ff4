core_sources += files(
  'json/json.c',
  'json/listing.c',
  'json/report.c',
  'text/listing.c',
  'text/page.c',
  'text/parts.c',
  'text/source.c',
  'text/tables.c',
  'text/tree.c',
)
