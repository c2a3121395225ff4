# Completion for fish. hotloupe itself says what fits, from the tables that it parses its options with.
function __hotloupe_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l candidates ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
    set -q candidates[1]; and printf '%s\n' $candidates
end
complete -c hotloupe -n '__hotloupe_candidates >/dev/null' -f -a '(__hotloupe_candidates)'
