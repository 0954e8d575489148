"""mapbox check: archives and single files, as students and learning systems make them."""

import io
import json
import os
import random
import subprocess
import tarfile
import zipfile
from pathlib import Path

from support.case import content, make, tree
from test_check import Graded, suite

LIST = "find . ! -type d | LC_ALL=C sort | cut -c3- | paste -sd,"


def zip_of(path: str, members: dict[str, str]) -> str:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def unflagged_zip(path: str, name: bytes) -> str:
    """Python flags every name that is not ASCII as UTF-8, so this one is put in afterwards."""
    file = Path(zip_of(path, {"Q" * len(name): ""}))
    file.write_bytes(file.read_bytes().replace(b"Q" * len(name), name))
    return path


def tar_of(path: str, *members: dict, compression: str = "") -> str:
    with tarfile.open(path, f"w:{compression}", format=tarfile.GNU_FORMAT) as archive:
        for member in members:
            info, data = tarfile.TarInfo(), member.get("text", "").encode()
            for key in member.keys() - {"text"}:
                setattr(info, key, member[key])
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


class Submissions(Graded):
    def assertSeen(self, wanted: dict[str, str], *options: str, command: str = LIST) -> None:
        """What the command prints in each submission, or why it could not run there."""
        status, output, errors = self.check(suite(show={"run": command, "stdout": "?"}), "--json",
                                            *options, directories=wanted)
        self.assertEqual((status, errors), (1, ""))
        seen = {row["directory"]: row["results"]["show"]["script"][-1]["actual"]["value"]
                for row in json.loads(output)["submissions"]}
        self.assertEqual({name: text.removeprefix("cannot unpack the archive: ")
                          for name, text in seen.items()}, wanted)

    def test_wrappers_too_long_to_name_are_the_submissions_fault(self):
        archive = tar_of("long.tar", {"name": ("d" * 200 + "/") * 21 + "a"})
        status, _, errors = self.check(suite(show={"run": "true"}), directories=[archive])
        self.assertEqual((status, errors), (1, ""))

    def test_kinds_of_archive(self):
        make("a", text="A")
        subprocess.run(["cmake", "-E", "tar", "cf", "s.7z", "--format=7zip", "a"], check=True)
        subprocess.run(["cmake", "-E", "tar", "cf", "s.tar.zst", "--zstd", "a"], check=True)
        self.assertSeen(dict.fromkeys([
            "s.7z", "s.tar.zst", zip_of("S.ZIP", {"a": "A"}), zip_of("misnamed.tgz", {"a": "A"}),
            *(tar_of(name, {"name": "./a", "text": "A"}, compression=how) for name, how in
              (("s.tar", ""), ("s.tar-1.gz", "gz"), ("s.tbz2", "bz2"), ("s.tar.xz", "xz")))], "A"),
            command="cat a")

    def test_wrappers_and_names(self):
        self.assertSeen({
            zip_of("mac.zip", {"hw 1/": "", "hw 1/a.c": "", "hw 1/d/b": "", ".DS_Store": "",
                               "__MACOSX/hw 1/._a.c": "", "hw 1/.rc": ""}): ".rc,a.c,d/b",
            tar_of("mac.tar", {"name": "._hw"}, {"name": "hw/a.c"}): "a.c",
            zip_of("twice.zip", {"hw/hw/a.c": ""}): "a.c",
            zip_of("two.zip", {"x/a": "", "y/b": ""}): "x/a,y/b",
            zip_of("windows.zip", {"hw\\d\\": "", "hw\\d\\b": "", "hw\\a.c": ""}): "a.c,d/b",
            zip_of("absolute.zip", {"/": "", "/home/ann/a.c": ""}): "a.c",
            zip_of("empty.zip", {}): "",
            zip_of("flagged.zip", {"cafe\u0301 \u4e2d": ""}): "caf\u00e9 \u4e2d",
            unflagged_zip("decomposed.zip", "cafe\u0301".encode()): "caf\u00e9",
            unflagged_zip("dos.zip", "caf\u00e9.c".encode("cp437")): "caf\u00e9.c",
            tar_of("latin.tar", {"name": "caf\udce9"}, {"name": "-r $(x)"}): "-r $(x),caf\\xe9"})

    def test_a_folder_that_the_checks_name_stays(self):
        self.assertSeen({zip_of("bare.zip", {"src/a": "A"}): "A",
                         zip_of("wrapped.zip", {"hw/src/a": "B"}): "B",
                         zip_of("similar.zip", {"rc/src/a": "C"}): "C"}, command="cat ./src/a")

    def test_modes_times_and_links(self):
        path = tar_of("s.tar", {"name": "d", "type": tarfile.DIRTYPE, "mode": 0},
                      {"name": "d/run", "text": "echo ran", "mode": 0o4100, "mtime": 86400},
                      {"name": "hard", "type": tarfile.LNKTYPE, "linkname": "./d/run",
                       "mode": 0o4100, "mtime": 86400},
                      {"name": "soft", "type": tarfile.SYMTYPE, "linkname": "d/run"},
                      {"name": "pipe", "type": tarfile.FIFOTYPE},
                      {"name": "device", "type": tarfile.CHRTYPE})
        self.assertEqual(self.failures(suite(all={
            "run": "ls; ./soft; ./hard; stat -c '%a %Y' d/run",
            "stdout": "d\nhard\nsoft\nran\nran\n744 86400"}), directories=[path]), {})

    def test_nothing_outside_is_read_or_written(self):
        make("outside/secret", text="secret")
        outside = str(self.work / "outside")
        link = {"name": "up", "type": tarfile.SYMTYPE, "linkname": outside}
        archives = [zip_of("dots.zip", {"a/../../x": ""}), zip_of("back.zip", {"..\\x": ""}),
                    tar_of("through.tar", link, {"name": "up/x"}),
                    tar_of("hard.tar", {"name": "up", "type": tarfile.LNKTYPE,
                                        "linkname": f"{outside}/secret"}),
                    tar_of("link.tar", link), zip_of("fine.zip", {"up/secret": "own", "..x": ""})]
        status, output, errors = self.check(suite(read={"run": "cat up/secret", "stdout": "own"}),
                                            directories=archives)
        self.assertEqual((status, errors), (1, ""))
        for row, pattern in zip(output.splitlines()[1:], (
                "a/../../x leads out", r"\.\./x leads out", "cannot unpack.*up/x.*symlink",
                "cannot unpack.*up: Hard-link", 'got stdout ""', "pass"), strict=True):
            self.assertRegex(row, pattern)
        self.assertEqual((tree("outside"), content("outside/secret")), (["secret"], "secret"))

    def test_limits(self):
        beyond = "the files exceed the disk limit of 102400 bytes"
        make("big.c", text="x" * 102401)
        with open("holes", "wb") as file:
            file.truncate(1 << 30)
        subprocess.run(["tar", "cSf", "sparse.tar", "holes"], check=True)
        deep = "d/" * 65 + "a"
        self.assertSeen({
            zip_of("fits.zip", {"a": "x" * 50000}): "a",
            zip_of("bomb.zip", {"a": "x" * 5000000}): f"with a, {beyond}",
            "sparse.tar": f"with holes, {beyond}",
            tar_of("many.tar", *[{"name": "a"}] * 401): f"with a, {beyond}",
            zip_of("deep.zip", {deep: ""}): f"{deep} lies more than 64 directories deep",
            "big.c": "big.c exceeds the disk limit of 102400 bytes"}, "--limit", "disk=100K")

    def test_a_damaged_archive_fails_its_own_checks(self):
        whole = Path(zip_of("whole.zip", {"a": random.Random(0).randbytes(9000).hex()}))
        data = whole.read_bytes()
        Path("cut.zip").write_bytes(data[:5000])
        Path("changed.zip").write_bytes(data[:5000] + b"oops" + data[5004:])
        locked = bytearray(data)
        locked[6] = locked[data.rindex(b"PK\1\2") + 8] = 1
        Path("locked.zip").write_bytes(locked)
        make("page.zip", text="<html>Please log in</html>")
        make("nothing.zip", text="")
        bad = {"cut.zip": "[Tt]runcated|failed", "changed.zip": "CRC|failed",
               "locked.zip": "password", "page.zip": "Unrecognized", "nothing.zip": "Unrecognized"}
        status, output, errors = self.check(
            suite(has={"exists": "a"}, then={"needs": "has", "steps": [{"exists": "a"}]}),
            directories=[*bad, "whole.zip"])
        self.assertEqual((status, errors), (1, ""))
        *rows, last = output.splitlines()[1:]
        for row, why in zip(rows, bad.values(), strict=True):
            self.assertRegex(row, f"FAIL  skip .* cannot unpack the archive: .*({why})")
        self.assertRegex(last, "pass  pass")

    def test_one_file_gets_back_its_own_name(self):
        names = {"hello.c": "hello.c", "lab-1.c": "lab-1.c", "my_1_2_a.c": "my_1_2_a.c",
                 "leeann_12345_678901_hello.c": "hello.c",
                 "leeann_LATE_12345_678901_my_hello-2.c": "my_hello.c",
                 "Lab 1_alee_attempt_2026-09-01-23-59-01_hello.c": "hello.c",
                 "Ann Lee_4711_assignsubmission_file_hello.c": "hello.c"}
        make(*names, "Bo_1_assignsubmission_file/hello.c", "Cy_2_assignsubmission_file/")
        zip_of("Cy_2_assignsubmission_file/hw.zip", {"hw/hello.c": ""})
        zip_of("sub/data.zip", {"a": ""})
        self.assertSeen(names | {"Bo_1_assignsubmission_file": "hello.c", "sub": "data.zip",
                                 "Cy_2_assignsubmission_file/": "hello.c",
                                 "checks.yaml": "this file belongs to the checks"})
        os.rename("lab-1.c", "leeann_123_456_lab-1.c")
        self.assertEqual(self.failures(suite(has={"exists": "lab-1.c"}),
                                       directories=["leeann_123_456_lab-1.c"]), {})
