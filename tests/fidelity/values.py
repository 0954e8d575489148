"""Plausible values for options and variables. None is a path outside the trial."""

import re
from random import Random

from usages import Option

NUMBERS = ["1", "2", "3", "8"]

# By a pattern for the option's name.
TEXTS = {
    r"backup$|version-control": ["numbered", "simple", "existing"],
    r"suffix|ext$": [".prev", "~", "_1"],
    r"colou?r$|hyperlink|classify": ["always", "never", "auto"],
    r"mode$|perm$": ["640", "755", "g+w", "4755", "2750"],
    r"owner$|user$|uid$": ["games", "daemon", "5"],
    r"group$|gid$": ["users", "games", "100"],
    r"preserve$": ["all", "mode", "ownership", "links", "timestamps"],
    r"date$|mtime$|newer": ["2001-02-03", "1"],
    r"delimiter|separator": [",", ".", " "],
    r"format$|printf$": ["%s", "%u %g", "long", "posix", "gnu"],
    r"sort$|time$": ["size", "name", "none"],
    r"type$": ["d", "f", "l"],
    r"encoding|code$|charset": ["UTF-8", "latin1"],
    r"^conv=": ["notrunc", "excl", "nocreat", "fsync"],
    r"directories$|devices$": ["recurse", "skip", "read"],
    r"sparse$|reflink$": ["auto", "never"],
}
NAMING = re.compile(r"exclude|include|ignore|hide|name$|path$|label|regexp|pattern|prefix")

VARIABLES = {
    r"^(CC|CXX)$": ["gcc", "clang"],
    r"^(C|CXX|CPP)FLAGS$": ["-O1", "-DN=1"],
    r"^TZ$": ["Asia/Tokyo"],
    r"^(LANG|LC_)": ["C", "C.UTF-8"],
    r"COLUMNS|WIDTH|LINES": ["40"],
    r"BLOCK_?SIZE": ["512", "1K"],
    r"SUFFIX": [".prev"],
    r"VERSION_CONTROL": ["numbered", "simple"],
    r"QUOTING_STYLE": ["c", "shell-escape"],
    r"TIME_STYLE": ["long-iso"],
    r"SOURCE_DATE_EPOCH": ["86400"],
    r"^(GZIP|PIGZ|BZIP2?|XZ_OPT|XZ_DEFAULTS|LZOP|ZIPOPT|ZIP)$": ["-1", "-q"],
    r"^(TAR_OPTIONS|UNZIP|UNZIPOPT)$": ["-v"],
    r"^XZ_OPT$": ["-k", "-S .small"],
    r"^TAR_OPTIONS$": ["--index-file=index -v", "--backup"],
    r"^TAPE$": ["tape.tar"],
    r"^MAKEFLAGS$": ["-s", "-n"],
    r"PAGER|EDITOR|VISUAL": ["cat"],
    r"PATH$|DIR$": ["."],
}


def look_up(table: dict[str, list[str]], names: tuple[str, ...]) -> list[str]:
    return [value for pattern, values in table.items()
            if any(re.search(pattern, name) for name in names) for value in values]


def text_for(option: Option, names: list[str], rng: Random) -> str:
    """`names` are files of the tree: text that happens to name one must stay text."""
    if known := look_up(TEXTS, option.names):
        return rng.choice(known)
    naming = any(map(NAMING.search, option.names))
    return rng.choice(names if rng.random() < (0.9 if naming else 0.15) else NUMBERS)


def value_naming(option: Option, name: str) -> str:
    """A value in which the option's expression finds the name, as `@form` is for curl's -d."""
    for value in (name, f"@{name}", f"key=@{name}", f"file:{name}", f"key={name}"):
        try:
            match = re.search(option.expression or "(.*)", value)
        except re.error:  # PCRE2 has syntax that Python lacks
            break
        if match and name in match.groups():
            return value
    return name


def variable_value(name: str, rng: Random) -> str:
    return rng.choice(look_up(VARIABLES, (name,)) or ["1"])
