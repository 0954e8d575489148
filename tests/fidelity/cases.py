"""Generating a case: one of the labels' uses, with more options, in an awkward tree."""

import os
import re
import shlex
import stat
from dataclasses import dataclass
from random import Random

import harmless
import values
from awkward import CHANGES, Scene
from spelling import Argument, literal_start, parse, spell
from trees import DIRECTORY, FILE, Node, People, Tree
from usages import Option, Usage
from uses import Use

DOT_FILES = {".profile": Node(FILE, b"needle\n"), ".ssh": Node(stat.S_IFDIR | 0o700),
             ".ssh/key": Node(stat.S_IFREG | 0o600, b"needle\n")}
READS_NAMES = re.compile(r"^@|files0?(-from)?$|filelist|exclude-from|fromfile")
ONLY_PRINTS = re.compile(r"-+(help|usage|version|license|long-help|manual)")


@dataclass(frozen=True)
class Stock:
    """What cases are made from."""
    uses: dict[str, list[Use]]  # by program
    usages: dict[str, Usage]
    fixtures: dict[str, Tree]  # by family, with relative paths
    people: People
    url: str
    own_network: bool


@dataclass
class Case:
    use: Use
    argv: list[str]
    env: dict[str, str]
    cwd: str
    stdin: str | None
    tree: Tree
    outputs_exist: bool
    changes: list[str]

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.env.items()]
        stdin = f" < {os.path.basename(self.stdin)}" if self.stdin else ""
        line = f"{shlex.join(settings + self.argv)}{stdin}  [{' '.join(self.changes)}]"
        return line.encode(errors="backslashreplace").decode().replace("\n", "\\n")


def list_of_files(scene: Scene, option: Option, files: list[str]) -> str:
    """Makes a file that names another, as --files-from and @FILE want."""
    end = "\0" if any("0" in name for name in option.names) else "\n"
    scene.tree[scene.path("list.txt")] = Node(FILE, os.fsencode(scene.rng.choice(files) + end))
    return "list.txt"


def value_for(scene: Scene, option: Option, role: str) -> str:
    rng = scene.rng
    files = scene.names(stat.S_ISREG)
    directories = scene.names(stat.S_ISDIR) + ["."]
    if role == "suffix":
        return rng.choice([".prev", "~", "_1"])
    if role == "text":
        return values.text_for(option, files + directories[:-1], rng)
    if role == "read" and any(map(READS_NAMES.search, option.names)):
        return values.value_naming(option, list_of_files(scene, option, files))
    wants_directory = any(re.search("dir|path|^-[IL]", name) for name in option.names)
    if role in ("directory", "chdir") or rng.random() < (0.9 if wants_directory else 0.1):
        return rng.choice(directories)
    return values.value_naming(option, rng.choice(files) if role == "read" else "new.out")


def add_option(scene: Scene) -> None:
    command, rng = scene.command, scene.rng
    options = [option for option in command.usage.options_of(command.subcommand)
               if (option.spellings or option.roles)
               and harmless.may_add(command.program, command.usage, option)]
    if not options:
        return
    weights = [0.1 if any(map(ONLY_PRINTS.fullmatch, option.spellings))
               else 3 if set(option.roles) - {"text"} else 1 for option in options]
    option, = rng.choices(options, weights)
    spelling = rng.choice([*option.spellings, *map(literal_start, option.patterns)]
                          if option.roles else option.spellings)
    bare = option.optional and spelling in option.spellings and rng.random() < 0.5
    given = [] if bare else [value_for(scene, option, role) for role in option.roles]
    places = [at for at, argument in enumerate(command.arguments) if argument.option is None]
    first_operand = min(places, default=len(command.arguments))
    anywhere = "words" in command.usage.styles and "ordered" not in command.usage.styles
    at = rng.randint(0, len(command.arguments)) if anywhere else first_operand
    command.arguments.insert(at, Argument(option, given, spelling))


def set_scene(stock: Stock, use: Use, home: str, tmp: str, rng: Random) -> Scene:
    cwd, = rng.choices([f"{home}/work", home, f"{tmp}/work"], [8, 1, 1])
    elsewhere, in_tmp = f"{home}/elsewhere", f"{tmp}/target"
    tree = {path: Node(DIRECTORY) for path in (home, tmp, cwd, elsewhere, in_tmp)}
    tree |= {f"{home}/{name}": node for name, node in DOT_FILES.items()}
    tree |= {f"{cwd}/{name}": node for name, node in stock.fixtures[use.family].items()}
    argv = [word.replace("{URL}", stock.url) for word in use.argv]
    return Scene(parse(argv, stock.usages.get(argv[0], Usage())), stock.people, rng, tree, cwd,
                 elsewhere, in_tmp, use.stdin and f"{cwd}/{use.stdin}")


def generate(stock: Stock, use: Use, home: str, tmp: str, rng: Random) -> Case:
    scene = set_scene(stock, use, home, tmp, rng)
    usage = scene.command.usage
    if stock.own_network or not usage.takes_urls:
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])):
            add_option(scene)
    variables = [name for name in usage.variables
                 if name.isidentifier() and harmless.may_set(usage, name)]
    if variables and rng.random() < 0.2:
        name = rng.choice(variables)
        scene.env[name] = values.variable_value(name, rng)
    changes = rng.sample(CHANGES, rng.choice([1, 1, 2, 2, 3]))
    for change in changes:
        change(scene)
    place = {home: ["from_home"], f"{tmp}/work": ["from_tmp"]}.get(scene.cwd, [])
    return Case(use, spell(scene.command, rng), scene.env, scene.cwd, scene.stdin, scene.tree,
                scene.outputs_exist, place + [change.__name__ for change in changes])
