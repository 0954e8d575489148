# Completion for mapbox. The commands, options and classes are read from mapbox itself.

function __mapbox_classes --argument-names mapbox suffix
    $mapbox classes 2>/dev/null | string replace -rf '^([a-z]+)(\(.*\))$' "\$1$suffix\t\$2"
end

function __mapbox_value --argument-names mapbox name current
    switch $name
        case MAPTYPE
            __mapbox_classes $mapbox '('
        case '*|*'
            string split '|' $name
        case '*'
            __fish_complete_path $current
    end
end

# Prints what a command's help calls the value of an option; nothing if it needs none.
function __mapbox_value_name --argument-names option
    for line in $argv[2..]
        set -l parts (string match -r -- '^ +(?:(-[a-z]), )?(--[a-z-]+) (\S+)' $line)
        contains -- $option $parts[2..-2]; and echo $parts[-1]
    end
end

function __mapbox_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l mapbox (string replace -r '^~' $HOME -- $words[1])
    if test (count $words) = 1
        $mapbox --help 2>/dev/null | string replace -rf '^  ([a-z]+)  +' '$1\t'
        string match -q -- '-*' $current; and printf '%s\n' --help --version
        return
    end
    set -l help ($mapbox $words[2] --help 2>/dev/null); or return
    set -e words[1..2]
    if set -l acts (string match -r '^usage: mapbox [a-z]+ ([a-z|]+) TARGET' $help[1])
        switch (count $words)
            case 0
                __mapbox_value $mapbox $acts[2]
                return
            case 1
                __fish_complete_path $current
                return
        end
        set -e words[1..2]
    end

    set -l in_options yes
    while set -q words[1]; and string match -qr -- '^-.' $words[1]
        set -l option $words[1]
        set -e words[1]
        if test $option = --
            set in_options no
            break
        end
        set -l name (__mapbox_value_name $option $help)
        set -q name[1]; or continue
        if not set -q words[1]
            __mapbox_value $mapbox $name $current
            return
        end
        set -e words[1]
    end

    if test $in_options = yes; and not set -q words[1]; and string match -q -- '-*' $current
        if set -l parts (string match -r -- '^(--[a-z-]+)=(.*)' $current)
            set -l name (__mapbox_value_name $parts[2] $help) FILE
            string join \n -- $parts[2]=(__mapbox_value $mapbox $name[1] $parts[3])
        else
            echo --help
            string replace -rf -- '^ +(?:-[a-z], )?(--[a-z-]+).*?  +' '$1\t' $help
        end
        return
    end
    switch $help[1]
        case '*PROGRAM*'
            complete -C (string join ' ' -- (string escape -- $words) $current)
        case '*world list*'
            set -q words[1]; and $mapbox world list; or printf '%s\n' list diff commit discard
        case '*CLASS*'
            __mapbox_classes $mapbox
        case '*FILE*' '*SCRIPT*' '*DIR*'
            __fish_complete_path $current
    end
end

complete -c mapbox -f -a '(__mapbox_complete)'
