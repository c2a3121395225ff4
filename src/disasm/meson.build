core_sources += files(
  'disasm.c',
  'tidy.c',
  'zydis.c',
)
