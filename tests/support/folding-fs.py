#!/usr/bin/python3
"""Mounts a folder so that it folds case and Unicode as APFS does, and keeps each name as it was made.

Usage: folding-fs.py FOLDER MOUNT_POINT. It needs Debian's python3-fusepy.
"""

import os
import sys
import unicodedata

from fusepy import FUSE, Operations

FIELDS = "st_atime st_ctime st_mtime st_gid st_uid st_ino st_mode st_nlink st_size".split()


def folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def real(path: str) -> str:
    found = sys.argv[1]
    for name in filter(None, path.split("/")):
        if os.path.isdir(found) and not os.path.lexists(f"{found}/{name}"):
            name = next((listed for listed in os.listdir(found) if folded(listed) == folded(name)), name)
        found += f"/{name}"
    return found


def attributes(path: str, handle: int | None = None) -> dict[str, float]:
    status = os.lstat(real(path))
    return {field: getattr(status, field) for field in FIELDS}


class Folding(Operations):
    chmod, chown, mkdir, mknod, open, readlink, rmdir, unlink, utimens = (
        staticmethod(lambda path, *rest, call=call: call(real(path), *rest))
        for call in (os.chmod, os.chown, os.mkdir, os.mknod, os.open, os.readlink, os.rmdir, os.unlink, os.utime)
    )
    getattr = staticmethod(attributes)
    readdir = staticmethod(lambda path, handle: [".", "..", *os.listdir(real(path))])
    create = staticmethod(lambda path, mode: os.open(real(path), os.O_RDWR | os.O_CREAT, mode))
    read = staticmethod(lambda path, size, offset, handle: os.pread(handle, size, offset))
    write = staticmethod(lambda path, data, offset, handle: os.pwrite(handle, data, offset))
    truncate = staticmethod(lambda path, size, handle=None: os.truncate(real(path), size))
    release = staticmethod(lambda path, handle: os.close(handle))
    rename = staticmethod(lambda old, new: os.rename(real(old), real(new)))
    link = staticmethod(lambda new, old: os.link(real(old), real(new)))
    symlink = staticmethod(lambda new, target: os.symlink(target, real(new)))


FUSE(Folding(), sys.argv[2], use_ino=True, entry_timeout=0, attr_timeout=0, nothreads=True)
