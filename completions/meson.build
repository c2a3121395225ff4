foreach shell, place : {
  'bash': 'bash-completion/completions/hotloupe',
  'fish': 'fish/vendor_completions.d/hotloupe.fish',
  'zsh': get_option('prefix') == '/usr' ? 'zsh/vendor-completions/_hotloupe' : 'zsh/site-functions/_hotloupe',
}
  install_data('hotloupe.' + shell, rename: place, install_dir: get_option('datadir'))
endforeach
