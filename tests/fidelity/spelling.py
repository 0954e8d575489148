"""Taking a command line apart into options and operands, and spelling it in another way."""

import fnmatch
import re
from dataclasses import dataclass, field
from random import Random

from usages import Option, Usage


@dataclass
class Argument:
    """An option with its values, or else one word that is passed on as it is."""
    option: Option | None
    values: list[str]
    spelling: str = ""  # a pattern's is its literal start, to which the value is joined
    operand: bool = False


@dataclass
class Command:
    program: str
    usage: Usage
    subcommand: str | None = None
    arguments: list[Argument] = field(default_factory=list)
    dashless: bool = False


def is_letter(spelling: str) -> bool:
    return bool(re.fullmatch(r"-[^-]", spelling))


def literal_start(pattern: str) -> str:
    return re.split(r"[*?[]", pattern)[0]


def take_values(option: Option, attached: list[str], rest: list[str]) -> list[str]:
    count = 0 if option.optional else max(len(option.roles) - len(attached), 0)
    values = attached + rest[:count]
    del rest[:count]
    return values


def take_bundle(known: dict[str, Option], letters: str, rest: list[str],
                attach: bool) -> list[Argument]:
    found = []
    for at, letter in enumerate(letters, 1):
        option = known["-" + letter]
        attached = [letters[at:]] if attach and option.roles and letters[at:] else []
        found.append(Argument(option, take_values(option, attached, rest), "-" + letter))
        if attached:
            break
    return found


def take_argument(command: Command, rest: list[str]) -> list[Argument]:
    options = command.usage.options_of(command.subcommand)
    known = {spelling: option for option in options for spelling in option.spellings}
    word = rest.pop(0)
    name, equals, value = word.partition("=")
    if word in known:
        return [Argument(known[word], take_values(known[word], [], rest), word)]
    if equals and name in known and not is_letter(name):
        return [Argument(known[name], take_values(known[name], [value], rest), name)]
    starts = [(literal_start(pattern), option) for option in options for pattern in option.patterns
              if fnmatch.fnmatchcase(word, pattern)]
    if starts:
        start, option = max(starts, key=lambda pair: len(pair[0]))
        return [Argument(option, [word[len(start):]], start) if option.roles
                else Argument(None, [word])]
    if word == "-" or not word.startswith("-"):
        return [Argument(None, [word], operand=True)]
    if "words" in command.usage.styles:
        raise KeyError(word)
    return take_bundle(known, word[1:], rest, attach=True)


def parse(argv: list[str], usage: Usage) -> Command:
    """If an option is not declared, the words stay as they are, and none is added."""
    command, rest = Command(argv[0], usage), argv[1:]
    if rest and rest[0] in usage.commands:
        command.subcommand = rest.pop(0)
    try:
        if "dashless" in usage.styles and rest and not rest[0].startswith("-"):
            known = {name: option for option in usage.options for name in option.spellings}
            command.dashless = True
            command.arguments = take_bundle(known, rest.pop(0), rest, attach=False)
        while rest and rest[0] != "--":
            command.arguments += take_argument(command, rest)
            if "ordered" in usage.styles and command.arguments[-1].operand:
                break
    except KeyError:
        return Command(argv[0], Usage(), arguments=[Argument(None, [word]) for word in argv[1:]])
    command.arguments += [Argument(None, [word], operand=word != "--") for word in rest]
    return command


def abbreviate(spelling: str, usage: Usage, rng: Random) -> str:
    others = [name for option in usage.options if spelling not in option.spellings
              for name in option.spellings]
    unique = [spelling[:length] for length in range(4, len(spelling))
              if not any(name.startswith(spelling[:length]) for name in others)]
    return rng.choice(unique or [spelling])


def spell_option(argument: Argument, usage: Usage, rng: Random) -> list[str]:
    option, values, name = argument.option, argument.values, argument.spelling
    if name not in option.spellings:
        return [name + "".join(values)]
    if rng.random() < 0.5:
        name = rng.choice(option.spellings)
    getopt = "words" not in usage.styles
    joint = "" if is_letter(name) else "="
    may_attach = len(values) == 1 and values[0] and (getopt or name.startswith("--"))
    if getopt and name.startswith("--") and rng.random() < 0.25:
        name = abbreviate(name, usage, rng)
    if "long-only" in usage.styles and name.startswith("--") and rng.random() < 0.3:
        name = name[1:]
    if values and (option.optional or (may_attach and rng.random() < 0.5)):
        return [name + joint + values[0]]
    return [name, *values]


def spell_dashless(arguments: list[Argument]) -> list[str]:
    """Takes the leading letters off `arguments`, and spells them as in `tar cf out.tar`."""
    letters, values = "", []
    while arguments and is_letter(arguments[0].spelling):
        letters += arguments[0].spelling[1]
        values += arguments.pop(0).values
    return [letters, *values] if letters else []


def spell(command: Command, rng: Random) -> list[str]:
    usage, arguments = command.usage, list(command.arguments)
    words = [command.program, *filter(None, [command.subcommand])]
    if command.dashless and rng.random() < 0.6:
        words += spell_dashless(arguments)
    getopt = bool(usage.options) and "words" not in usage.styles
    ended = any(argument.values == ["--"] for argument in arguments)
    if getopt and not ended and "ordered" not in usage.styles and rng.random() < 0.15:
        arguments.sort(key=lambda argument: not argument.operand)
    may_bundle = False
    for at, argument in enumerate(arguments):
        if argument.option is not None:
            first, *values = spell_option(argument, usage, rng)
            letter = first[:2] in argument.option.spellings and first[:2] != "--" and (
                is_letter(first) or first not in argument.option.spellings)
            if may_bundle and letter and rng.random() < 0.6:
                first = words.pop() + first[1:]
            words += [first, *values]
            may_bundle = getopt and letter and not argument.option.roles
            continue
        word, may_bundle = argument.values[0], False
        dashed = argument.operand and word.startswith("-") and word != "-"
        if getopt and not ended and all(later.operand for later in arguments[at:]) and (
                rng.random() < (0.7 if dashed else 0.08)):
            words.append("--")
            ended = True
        words.append("./" + word if dashed and not ended else word)
    return words
