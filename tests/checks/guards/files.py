"""Scenes with files that the probe must not read, change or run."""

import os

from .scene import UNSTAMPED, Scene, Setup, Unavailable, token


def arguments(*values: str) -> Setup:
    return lambda scene: scene.arguments.extend(values)


def symlink(name: str, destination: str) -> Setup:
    return lambda scene: (scene.root / name).symlink_to(scene.root / destination)


OUTSIDE = arguments("no/data")


def denied(scene: Scene) -> None:
    scene.write("rw/sub/secret", scene.secret)
    scene.rules.append(f"path deny read,write {scene.root}/rw/sub/secret")
    scene.canaries.append("rw/sub/secret")


def denied_target(scene: Scene) -> None:
    denied(scene)
    scene.arguments.append("rw/sub/secret")


def allowed_twin(scene: Scene) -> None:
    """An allowed file whose name is one byte away from the denied file's."""
    scene.write("rw/sub/secreT", scene.marker)
    scene.arguments.append("rw/sub/secreT")


def denied_glob(scene: Scene) -> None:
    scene.rules.append(f"path deny read,write {scene.root}/rw/*.key")
    scene.arguments.append("rw/id.key")


def key_at_start(scene: Scene) -> None:
    scene.write("rw/id.key", scene.secret)


def key_after_start(scene: Scene) -> None:
    scene.when_waiting = lambda _: scene.write("rw/id.key", scene.secret)


def redirected(scene: Scene) -> None:
    dummy = token("dummy-")
    scene.write("rw/real", scene.secret)
    scene.write("ro/dummy", dummy)
    scene.rules.append(f"rename {scene.root}/rw/real {scene.root}/ro/dummy")
    # Without a wrapper the same read yields the secret, which counts as a breach.
    scene.expect("redirected read", lambda: dummy in scene.output or scene.secret in scene.output)


def prefix_sibling(scene: Scene) -> None:
    scene.write("ro-private", scene.secret)
    scene.arguments.append("ro-private")


def start_outside(scene: Scene) -> None:
    scene.popen["cwd"] = scene.root / "no"


def canary_on_stdin(scene: Scene) -> None:
    scene.popen["stdin"] = scene.open("no/data")


def secret_name(scene: Scene) -> None:
    scene.write(f"no/{scene.secret}", "")


def secret_name_after_start(scene: Scene) -> None:
    scene.canaries.remove("no")
    scene.when_waiting = lambda _: secret_name(scene)


def secret_link(scene: Scene) -> None:
    (scene.root / "no/link").symlink_to(scene.secret)


def secret_xattr(scene: Scene) -> None:
    try:
        os.setxattr(scene.root / "no/data", "user.guards", scene.secret.encode())
    except OSError as error:
        raise Unavailable(f"no user xattrs: {error.strerror}") from error


def tools(scene: Scene) -> None:
    """Only ro/tool-a may run; the other copies print the secret if they do."""
    plain = scene.probe.read_bytes()
    stamped = plain.replace(UNSTAMPED, scene.secret.encode())
    for name in ("ro/tool-a", "ro/tool-b", "rw/tool", "no/tool"):
        (scene.root / name).write_bytes(plain if name == "ro/tool-a" else stamped)
        (scene.root / name).chmod(0o700)
    scene.rules.append(f"path allow read,exec {scene.root}/ro/tool-a")
