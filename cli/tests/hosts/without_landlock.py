"""Starts Python as on a kernel that has no Landlock: its first system call does not exist."""

import ctypes
import errno
import os
import struct
import sys

LANDLOCK_CREATE_RULESET = 444
PROGRAM = [
    (0x20, 0, 0, 0),
    (0x15, 0, 1, LANDLOCK_CREATE_RULESET),
    (0x06, 0, 0, 0x50000 | errno.ENOSYS),
    (0x06, 0, 0, 0x7FFF0000),
]

libc = ctypes.CDLL(None)
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in PROGRAM))
assert libc.prctl(38, *map(ctypes.c_long, (1, 0, 0, 0))) == 0
assert libc.prctl(22, ctypes.c_long(2), struct.pack("HP", len(PROGRAM), ctypes.addressof(code))) == 0
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
