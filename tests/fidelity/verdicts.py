"""Comparing a confined outcome with unconfined ones."""

import re
import stat
from collections import Counter
from dataclasses import replace

from outcomes import Outcome
from trees import Tree

IDENTICAL, LOUD, SILENT, UNCOMPARED = "identical", "loud", "silent", "not compared"
NO_HISTORY = "no history"
MESSAGE = re.compile(rb"mapbox: .*\n?")
SETUID_WARNING = re.compile(rb"mapbox: .*set-?(uid|gid|user|group).*\n", re.IGNORECASE)
TOKEN = re.compile(rb"[\w.+/]+|\s+|.", re.DOTALL)

Facts = dict[str, object]


def facts_of(outcome: Outcome) -> Facts:
    facts: Facts = {"status": outcome.status, "stdout": outcome.stdout, "stderr": outcome.stderr}
    for path, node in outcome.tree.items():
        facts[path] = ", ".join(filter(None, [
            stat.filemode(node.mode), f"owner {node.uid}:{node.gid}",
            f"time {'now' if node.modified is None else node.modified}",
            node.same_as and f"hard link to {node.same_as}",
            *(f"{name}={value.hex()}" for name, value in node.attributes)]))
        facts[f"contents of {path}"] = None if stat.S_ISDIR(node.mode) else node.data
    return facts


def differing(one: Facts, other: Facts) -> list[str]:
    return [key for key in one | other if one.get(key) != other.get(key)]


def describe(key: str, plain: object, boxed: object) -> str:
    """Shows two long values from just before where they part."""
    if isinstance(plain, bytes) and isinstance(boxed, bytes):
        same = next((at for at, pair in enumerate(zip(plain, boxed)) if pair[0] != pair[1]),
                    min(len(plain), len(boxed)))
        plain, boxed = (text[max(same - 30, 0):] for text in (plain, boxed))
    return f"{key!a}: {plain!r:.160} became {boxed!r:.260}"


def contents(tree: Tree) -> set[bytes]:
    return {node.data for node in tree.values() if not stat.S_ISDIR(node.mode)}


def destroyed(before: Tree, plain: Outcome, boxed: Outcome) -> list[str]:
    """The files that are lost after the confined run, though the unconfined run lost nothing."""
    rescued, kept = contents(boxed.rescued), contents(plain.tree)
    left = contents(boxed.tree) | rescued
    products = kept - contents(before)
    lost = []
    for path, node in before.items():
        wanted, found = (outcome.tree[path].data if path in outcome.tree else None
                         for outcome in (plain, boxed))
        if stat.S_ISDIR(node.mode) or node.data in rescued or (found or b"").startswith(node.data):
            continue
        if wanted == node.data:  # it was to be left alone
            safe = False
        elif node.data in kept:  # moved, or kept as a backup
            safe = node.data in left
        elif wanted is not None:  # rewritten
            safe = node.data in left or wanted in left
        else:  # removed, perhaps after being turned into another file
            safe = node.data in left or not products or bool(products & left)
        if not safe:
            lost.append(path)
    return lost


def without_setuid(outcome: Outcome) -> Outcome:
    tree = {path: replace(node, mode=node.mode & ~0o6000) for path, node in outcome.tree.items()}
    return replace(outcome, tree=tree, stderr=SETUID_WARNING.sub(b"", outcome.stderr))


def loud_cause(before: Tree, plain: Outcome, boxed: Outcome) -> str | None:
    """mapbox's line, if the difference is one that it may make."""
    message = MESSAGE.search(boxed.stderr)
    if message is None:
        return None
    failed = boxed.status not in (0, None) and not destroyed(before, plain, boxed)
    warned = SETUID_WARNING.search(boxed.stderr) and (
        facts_of(without_setuid(plain)) == facts_of(without_setuid(boxed)))
    return message[0].decode(errors="backslashreplace").strip() if failed or warned else None


def compare_varying(samples: list[object], boxed: object) -> str:
    """Judges a fact that differs between unconfined runs, by the parts on which they agree.

    The parts are the words of a text, or the bytes of anything else. With more than half of them
    masked, too little is left to call the rest identical."""
    if boxed in samples:
        return IDENTICAL
    if not all(isinstance(value, bytes) for value in samples):
        return UNCOMPARED
    if not isinstance(boxed, bytes):
        return SILENT
    is_text = not any(b"\0" in sample for sample in samples)
    *plains, confined = [TOKEN.findall(value) if is_text else value for value in (*samples, boxed)]
    aligned = all(len(plain) == len(confined) for plain in plains)
    if aligned:
        steady = [(parts[0], part) for *parts, part in zip(*plains, confined)
                  if len(set(parts)) == 1]
        if all(one == other for one, other in steady):
            return IDENTICAL if 2 * len(steady) >= len(confined) else UNCOMPARED
    if not is_text:
        return UNCOMPARED
    lines = [Counter(sample.splitlines()) for sample in samples]
    found = Counter(boxed.splitlines())
    if aligned and found not in lines:
        return SILENT
    missing = any(found[line] < min(count[line] for count in lines) for line in lines[0])
    return SILENT if missing or MESSAGE.search(boxed) else UNCOMPARED


def compare(plains: list[Outcome], boxed: Outcome) -> dict[str, str]:
    """The verdict on each fact that is not identical."""
    samples, confined = [facts_of(plain) for plain in plains], facts_of(boxed)
    random_names = any(plain.tree.keys() != plains[0].tree.keys() for plain in plains)
    verdicts = {}
    for key in differing(samples[0], confined):
        seen = [sample.get(key) for sample in samples]
        if any(value != seen[0] for value in seen):
            verdicts[key] = compare_varying(seen, confined.get(key))
        else:
            verdicts[key] = UNCOMPARED if random_names and key not in samples[0] else SILENT
    return {key: verdict for key, verdict in verdicts.items() if verdict != IDENTICAL}
