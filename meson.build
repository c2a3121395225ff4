project('hotloupe', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')

agent_folder = get_option('libdir') / 'hotloupe'
manual_folder = get_option('prefix') / get_option('datadir') / 'doc/hotloupe'
bin_to_prefix = []
foreach part : get_option('bindir').split('/')
  bin_to_prefix += '..'
endforeach

add_project_arguments(
  '-DHL_AGENTS_FROM_BIN="@0@"'.format('/'.join(bin_to_prefix) / agent_folder),
  '-D_GNU_SOURCE',
  '-DHL_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Callbacks take what their table prescribes, and structs are zero where an initialiser stops.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  language: 'c',
)

# The dynamic loader searches these in order, and at the start it looks up more of SQLite's symbols than of all others.
libraries = [
  dependency('sqlite3'),
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('inih'),
  dependency('json-c'),
  dependency('libcurl').partial_dependency(compile_args: true),
  dependency('libdeflate'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('ncursesw', include_type: 'system').partial_dependency(compile_args: true, includes: true),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('iberty', static: true),
  cc.find_library('m'),
  cc.find_library('Zydis'),
]

subdir('src')
subdir('web')

core = declare_dependency(
  link_with: static_library('core', core_sources + freestanding_sources,
    c_args: get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : [],
    include_directories: 'src', dependencies: libraries),
  include_directories: 'src',
  dependencies: libraries,
)

if get_option('fuzz')
  subdir('tests/fuzz')
  subdir_done()
endif

subdir('agents')

hotloupe = executable('hotloupe', cli_sources, dependencies: core, install: true)

# Under this name it is `cargo hotloupe`.
install_symlink('cargo-hotloupe', pointing_to: 'hotloupe', install_dir: get_option('bindir'))
custom_target(output: 'cargo-hotloupe', command: ['ln', '-sf', 'hotloupe', '@OUTPUT@'], depends: hotloupe,
  build_by_default: true)

install_headers('include/hotloupe.h')
install_data('CONTRIBUTING.md', 'LICENSE', 'README.md', install_dir: manual_folder)
install_subdir('docs', install_dir: manual_folder)
subdir('completions')
if meson.can_run_host_binaries()
  subdir('man')
endif

if get_option('tests')
  subdir('tests')
  subdir('tests/fuzz')
endif
