"""Reading usage files, whose language is in mapbox-usage(5).

This reader shares no code with mapbox's, so that a fault in one does not hide in the other.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROLES = {"text", "read", "write", "target", "suffix", "url", "directory", "chdir", "url-list",
         "repository"}
WORD = re.compile(r'#.*|(?:"(?:\\.|[^"\\])*"|\\.|[^\s"\\])+')
QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"|\\(.)')


@dataclass(frozen=True)
class Conditions:
    """Those of one line, and the programs that share the line."""
    programs: list[str]
    words: list[str]


@dataclass(frozen=True)
class Option:
    spellings: tuple[str, ...]  # those with no wildcard
    patterns: tuple[str, ...]
    roles: tuple[str, ...]  # one for each value
    optional: bool = False
    refused: bool = False
    expression: str = ""  # finds the names in a value
    commands: tuple[str, ...] = ()  # the subcommands that have it; empty for all

    @property
    def names(self) -> tuple[str, ...]:
        return self.spellings + self.patterns


@dataclass
class Usage:
    options: list[Option] = field(default_factory=list)
    styles: set[str] = field(default_factory=set)
    commands: set[str] = field(default_factory=set)
    variables: list[str] = field(default_factory=list)
    conditions: list[Conditions] = field(default_factory=list)
    takes_urls: bool = False

    def options_of(self, command: str | None) -> list[Option]:
        return [option for option in self.options
                if not option.commands or command in option.commands]


def split_line(line: str) -> list[str]:
    """The words before any comment, with their quotes still on."""
    return [word for word in WORD.findall(line) if not word.startswith("#")]


def unquote(word: str) -> str:
    return QUOTED.sub(lambda match: match[2] or re.sub(r"\\(.)", r"\1", match[1]), word)


def roles_in(word: str) -> tuple[str, ...]:
    """The roles of a word such as "text,read" or "read..."; none if it is another word."""
    roles = tuple(word.removesuffix("...").split(","))
    return roles if ROLES.issuperset(roles) else ()


def conditions_in(words: list[str]) -> list[str]:
    after = words[words.index("when") + 1:] if "when" in words else []
    return [unquote(word) for word in after if not roles_in(word) and not word.startswith("re:")]


def read_options(keyword: str, words: list[str], commands: tuple[str, ...]) -> list[Option]:
    expression = words.pop(0)[len('re:"'):-1] if words[0].startswith('re:"') else ""
    options = []
    for word in words:
        names: dict[bool, list[str]] = {False: [], True: []}
        wildcards = set(QUOTED.sub("", word.removesuffix("[=]"))) & set("*?[")
        for name in unquote(word.removesuffix("[=]")).split("|"):
            names[not wildcards.isdisjoint(name)].append(name)
        options.append(Option(tuple(names[False]), tuple(names[True]), roles_in(keyword),
                              word.endswith("[=]"), keyword == "refuse", expression, commands))
    return options


def add_line(usage: Usage, keyword: str, words: list[str], commands: tuple[str, ...]) -> None:
    if keyword in ("flag", "refuse") or roles_in(keyword):
        usage.options += read_options(keyword, list(words), commands)
        usage.takes_urls |= "url" in roles_in(keyword)
    elif keyword == "style":
        usage.styles.update(words)
    elif keyword == "variables":
        usage.variables += words
    elif keyword == "preset":
        usage.variables.append(words[0])
    elif keyword == "command":
        usage.commands.update(commands)
    elif keyword == "operands":
        usage.takes_urls |= any({"url", "repository"} & set(roles_in(word)) for word in words)


def load_usages(directory: Path) -> dict[str, Usage]:
    usages: dict[str, Usage] = {}
    for path in sorted(directory.glob("*.usage")):
        programs, commands = [], ()
        for keyword, *words in filter(None, map(split_line, path.read_text().splitlines())):
            if keyword == "program":
                programs, commands = words[0].split(","), ()
            elif keyword == "command":
                commands = tuple(words[0].split(","))
            for name in programs:
                usage = usages.setdefault(name, Usage())
                usage.conditions.append(Conditions(programs, conditions_in(words)))
                add_line(usage, keyword, words, commands)
    return usages
