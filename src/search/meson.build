core_sources += files(
  'build.c',
  'changes.c',
  'generated.c',
  'ladder.c',
  'survey.c',
)
