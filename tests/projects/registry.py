"""A server on loopback from which npm, pip, go, cargo and git fetch what a test has published."""

import base64
import functools
import hashlib
import http.server
import io
import json
import subprocess
import tarfile
import threading
import zipfile
from pathlib import Path

Files = dict[str, str]


def tarball(top: str, files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


class Registry:
    """Serves the directory `top`, as a context manager. Every package has the version 1.0.0."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.server = Server(("127.0.0.1", 0), functools.partial(Handler, directory=top))
        self.peer = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.peer}"

    def __enter__(self) -> "Registry":
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def put(self, path: str, data: bytes) -> str:
        (self.top / path).parent.mkdir(parents=True, exist_ok=True)
        (self.top / path).write_bytes(data)
        return f"{self.url}/{path}"

    def npmrc(self) -> str:
        return f"registry={self.url}/npm/\naudit=false\nfund=false\nupdate-notifier=false\n"

    def publish_npm(self, name: str, files: Files, **fields: object) -> None:
        manifest = {"name": name, "version": "1.0.0", **fields}
        data = tarball("package", {"package.json": json.dumps(manifest), **files})
        digest = base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": self.put(f"npm/{name}.tgz", data), "integrity": f"sha512-{digest}"}
        self.put(f"npm/{name}", json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"},
                                            "versions": {"1.0.0": manifest | {"dist": dist}}
                                            }).encode())

    def publish_wheel(self, name: str, files: Files) -> None:
        about = f"{name}-1.0.0.dist-info"
        self.put(f"simple/{name}/{name}-1.0.0-py3-none-any.whl", zipped(files | {
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0.0\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/RECORD": ""}))

    def publish_go(self, module: str, files: Files) -> None:
        files = files | {"go.mod": f"module {module}\n"}
        stem = f"go/{module}/@v/v1.0.0"
        self.put(f"{stem}.info", b'{"Version": "v1.0.0"}')
        self.put(f"{stem}.mod", files["go.mod"].encode())
        self.put(f"{stem}.zip", zipped({f"{module}@v1.0.0/{name}": text
                                        for name, text in files.items()}))

    def publish_git(self, name: str, files: Files) -> str:
        """Makes a repository of one commit, and returns its URL."""
        for path, text in files.items():
            self.put(f"{name}/{path}", text.encode())
        subprocess.run("git init -qb master && git add . && git -c "
                       "user.name=Pat -c user.email=pat@example.org commit -qm published && "
                       "git update-server-info", shell=True, check=True, cwd=self.top / name)
        return f"{self.url}/{name}/.git"

    def publish_crate(self, name: str, files: Files) -> str:
        """Returns the URL of an index that has only this crate, whose name has over 3 letters."""
        manifest = f'[package]\nname = "{name}"\nversion = "1.0.0"\n'
        data = tarball(f"{name}-1.0.0", files | {"Cargo.toml": manifest})
        self.put(f"crates/{name}/1.0.0/download", data)
        entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {},
                 "cksum": hashlib.sha256(data).hexdigest()}
        return self.publish_git("index", {"config.json": json.dumps({"dl": f"{self.url}/crates"}),
                                          f"{name[:2]}/{name[2:4]}/{name}": json.dumps(entry)})
