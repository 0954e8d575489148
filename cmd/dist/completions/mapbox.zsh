#compdef mapbox
# The commands, options and classes are read from mapbox itself.

local mapbox=${(Q)words[1]/#\~/$HOME} line letter name value what action MATCH MBEGIN MEND
local -a help specs items match mbegin mend

_mapbox_classes() {
    local -a classes=(${(M)${(f)"$($mapbox classes 2>/dev/null)"}:#[a-z]*\(*\)}) expl
    _wanted classes expl class compadd "$@" -- ${classes%%\(*}
}

if ((CURRENT == 2)); then
    for line in ${(f)"$($mapbox --help 2>/dev/null)"}; do
        [[ $line =~ '^  ([a-z]+)  +(.*)' ]] && items+=("$match[1]:$match[2]")
    done
    [[ $PREFIX == -* ]] && items=('--help:list the commands' '--version:print the version')
    _describe command items
    return
fi

help=(${(f)"$($mapbox ${(Q)words[2]} --help 2>/dev/null)"})
shift words
((CURRENT--))

if [[ $help[1] =~ '^usage: mapbox [a-z]+ ([a-z|]+) TARGET' ]]; then
    case $CURRENT in
    2) _values act ${(s:|:)match[1]}; return ;;
    3) _files; return ;;
    esac
    shift 2 words
    ((CURRENT -= 2))
fi

specs=('(- *)--help[say how this command is used]')
for line in $help; do
    [[ $line =~ '^ +((-[a-z]), )?(--[a-z-]+)( [^ ]+|\[=[A-Z]+\])?  +(.*)' ]] || continue
    letter=$match[2] name=$match[3] value=$match[4] what=${match[5]//[][]}
    case $value in
    ' MAPTYPE') action='{_mapbox_classes -S "\\("}' ;;
    *'|'*) action="(${value//|/ })" ;;
    *FILE* | *VALUE* | *DIR* | *PAT*) action=_files ;;
    *) action=' ' ;;
    esac
    value=${value//:/} # a colon parts the fields of a spec
    case $value in
    '') specs+=("${name}[$what]") ;;
    '['*) specs+=("$name=-[$what]::file:$action") ;;
    *) specs+=("*$name=[$what]:${value# }:$action" ${letter:+"*$letter+[$what]:${value# }:$action"}) ;;
    esac
done

case $help[1] in
*PROGRAM*) specs+=('(-)1:program:_command_names -e' '*::argument:_normal') ;;
*'world list'*) specs+=('1:action:(list diff commit discard)' '2:world:{compadd $($mapbox world list)}' '*:file:_files') ;;
*CLASS*) specs+=('1:class:{_mapbox_classes}') ;;
*FILE* | *SCRIPT* | *DIR*) specs+=('*:file:_files') ;;
esac
_arguments -S : $specs
