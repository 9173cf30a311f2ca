# Completion for unturn, which works out the candidates itself.

function __unturn_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] complete -- $words[2..] "$current" 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$current"
        case directories
            __fish_complete_directories "$current"
        case programs
            __fish_complete_command
    end
    string join \n -- $lines[2..]
end

complete --command unturn --no-files --keep-order --arguments '(__unturn_complete)'
