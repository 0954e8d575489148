"""What the tests of the view's limits share."""

import errno
import os
import struct
import unittest

# A box that may write, and asks for contexts, keeps the view even with single files.
CONTEXTS = "feature allow context"
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
USER, SECOND_GROUP, STRANGER = 4241, 4242, 4243


def give_access_list(path: str, kind: str = ACCESS) -> bytes:
    """Lets STRANGER use the file, and its group not. Returns the attribute."""
    nobody = 2**32 - 1
    entries = [(1, 7, nobody), (2, 6, STRANGER), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(path, kind, value)
    except OSError as error:
        if error.errno in (errno.EOPNOTSUPP, errno.EINVAL):
            raise unittest.SkipTest("access lists for other users cannot be set here") from error
        raise
    return value
