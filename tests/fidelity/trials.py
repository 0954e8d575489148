"""One trial: a case is generated from its id, run both ways, and judged."""

import os
import re
import stat
from dataclasses import dataclass, replace
from random import Random

import verdicts
from awkward import EARLIER
from cases import Case, Stock, generate
from outcomes import Outcome, Stage
from verdicts import IDENTICAL, LOUD, SILENT, UNCOMPARED

PLAIN_SECONDS, BOXED_SECONDS = 4, 20
DETAILS_SHOWN = 6
DRAWS = 4  # for a line that works; the last is taken as it is
RERUNS = 16  # a choice between two outputs is missed once in 65,536 times

# Options with which a program reports its own speed or memory, which any wrapper changes.
MEASURING = re.compile(r"time-report|mem-report|print-memory|-stat(s|istics)|-timing|-totals|"
                       r"-bench|-resource|progress|^-time$")
# As ImageMagick and wget show their times and speeds, and as viminfo holds the time of a mark.
STOPWATCH = re.compile(rb"\d\.\d{3}u|\d:\d\d\.\d{3}|Pixels per second: \S+|"
                       rb"\([\d.]+ [KMG]?B/s\)| *[\d.]+[KMG]? ?=[\d.]+s|in [\d.]+s\b|"
                       rb"(?<=,)\d{10}(?=,)")
QUANTITY = re.compile(rb" *\d[\d.]*(e-\d+)? *([kKMG]i?B?|B)? *")

# No box grants a dot file in the home that the user did not name, so these are never updated.
HISTORY = re.compile(r"/home/\.(viminfo|lesshst|local|local/share|local/share/nano(/.*)?)$")


@dataclass(frozen=True)
class Bench:
    stock: Stock
    top: str
    tmp: str
    wrapper: list[str]
    keep: bool
    confirmations: int  # how many more confined runs must repeat a silent difference


@dataclass(frozen=True)
class Result:
    id: str
    line: str
    worked: bool  # its unconfined status was 0
    verdict: str
    details: list[str]


def draw(bench: Bench, stage: Stage, case_id: str) -> tuple[Case, Outcome]:
    """Random options often make no sense together, so most lines that fail are drawn again."""
    rng = Random(case_id)
    use = rng.choice(bench.stock.uses[case_id.split(":")[0]])
    for _ in range(1 if rng.random() < 0.1 else DRAWS):
        case = generate(bench.stock, use, stage.home, stage.tmp, rng)
        plain = stage.run(case, [], PLAIN_SECONDS)
        if plain.status in (0, use.status, None):
            break
    made = [path for path, node in plain.tree.items() if stat.S_ISREG(node.mode)
            and path not in case.tree and os.path.dirname(path) in case.tree]
    if case.outputs_exist and made:
        case.tree |= dict.fromkeys(made, EARLIER)
        plain = stage.run(case, [], PLAIN_SECONDS)
    return case, plain


def only_measurements(case: Case, key: str, plains: list[Outcome], boxed: Outcome) -> bool:
    """Whether a fact differs only in what the program says of its own speed or memory."""
    texts = [verdicts.facts_of(outcome).get(key) for outcome in (boxed, *plains)]
    if not all(isinstance(text, bytes) and b"\0" not in text for text in texts):
        return False
    measures = (case.argv[0], key) == ("dd", "stderr") or (
        key in ("stdout", "stderr") and any(map(MEASURING.search, case.argv)))
    found, *samples = [(QUANTITY if measures else STOPWATCH).sub(b"", text) for text in texts]
    return found in samples or (
        len(set(samples)) > 1 and verdicts.compare_varying(samples, found) == IDENTICAL)


def without_history(outcome: Outcome) -> Outcome:
    return replace(outcome, tree={path: node for path, node in outcome.tree.items()
                                  if not HISTORY.search(path)})


def judge(bench: Bench, stage: Stage, case: Case, plain: Outcome) -> tuple[str, list[str]]:
    if plain.status is None:
        return UNCOMPARED, ["it ran out of time unconfined"]
    boxed = stage.run(case, bench.wrapper, BOXED_SECONDS)
    expected, found = verdicts.facts_of(plain), verdicts.facts_of(boxed)
    if expected == found:
        return IDENTICAL, []
    if cause := (verdicts.loud_cause(stage.before, plain, boxed)
                 or verdicts.loud_cause(stage.before, without_history(plain), boxed)):
        return LOUD, [cause]
    lost = verdicts.destroyed(stage.before, plain, boxed) if boxed.status else []
    plains = [plain]
    for _ in range(RERUNS):
        stage.clear()
        plains.append(stage.run(case, [], BOXED_SECONDS))
        facts = verdicts.compare(plains, boxed)
        if SILENT not in facts.values() and (not facts or len(plains) > 3):
            break
    silent = [key for key, verdict in facts.items() if verdict == SILENT
              and not only_measurements(case, key, plains, boxed)]
    silent = [key for key in silent if not HISTORY.search(key)] or silent
    if silent and HISTORY.search(silent[0]):
        return verdicts.NO_HISTORY, []
    if silent:
        return SILENT, [f"status {plain.status} unconfined, {boxed.status} confined",
                        *(f"destroyed {path!a}" for path in lost),
                        *(verdicts.describe(key, expected.get(key), found.get(key))
                          for key in silent if key != "status")]
    return (UNCOMPARED, [f"{key!a} varies" for key in facts]) if facts else (IDENTICAL, [])


def try_case(bench: Bench, case_id: str) -> Result:
    name = re.sub(r"\W", "-", case_id)
    stage = Stage(f"{bench.top}/{name}", f"{bench.tmp}/{name}", bench.stock.people)
    try:
        case, plain = draw(bench, stage, case_id)
        verdict, details = judge(bench, stage, case, plain)
        for _ in range(bench.confirmations):
            if verdict == SILENT and judge(bench, stage, case,
                                           stage.run(case, [], BOXED_SECONDS))[0] != SILENT:
                verdict, details = UNCOMPARED, ["a difference did not come again", *details]
    finally:
        stage.clear()
    details = [detail.replace(stage.home, "~") for detail in details[:DETAILS_SHOWN]]
    if bench.keep and verdict != IDENTICAL:
        stage.prepare(case.tree)
        details.append(f"its tree is kept in {case.cwd}")
    line = str(case).replace(stage.home, "~")
    return Result(case_id, line, plain.status == 0, verdict, details)
