cmocka = dependency('cmocka')

foreach name : [
  'names',
]
  executable('test_' + name, 'unit' / 'test_' + name + '.c', dependencies: [core, cmocka])
endforeach

executable('frames', 'tools/frames.c', dependencies: core)
