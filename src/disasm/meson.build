core_sources += files(
  'capstone.c',
  'disasm.c',
  'llvm.c',
  'objdump.c',
  'tidy.c',
  'zydis.c',
)
