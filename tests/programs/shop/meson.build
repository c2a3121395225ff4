project('shop', 'cpp')

geometry = shared_library('geometry', 'geometry/geometry.cpp')
common = {'link_with': geometry, 'include_directories': 'geometry'}
executable('shop', 'main.cpp', cpp_args: get_option('greeting') ? ['-DGREETING'] : [], kwargs: common)
benchmarks = [dependency('benchmark'), meson.get_compiler('cpp').find_library('benchmark_main')]
executable('lengths', 'bench/lengths.cpp', dependencies: benchmarks, kwargs: common)
