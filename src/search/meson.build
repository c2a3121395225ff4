core_sources += files(
  'build.c',
  'changes.c',
  'compilers.c',
  'cross_check.c',
  'generated.c',
  'ladder.c',
  'no_inline.c',
  'program.c',
  'survey.c',
)
