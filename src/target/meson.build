core_sources += files(
  'cargo/build.c',
  'cargo/cargo.c',
  'cargo/helper.c',
  'cargo/select.c',
  'file.c',
  'mentions.c',
  'rustc.c',
  'source/cache.c',
  'source/cc.c',
  'source/project.c',
  'source/source.c',
  'target.c',
)
