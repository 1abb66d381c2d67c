"""The system calls that a script may make, as a seccomp program. All others fail.

So there are no sockets, processes, signals to others, shared memory or changes to a file's mode, owner or times.
"""

from __future__ import annotations

import errno
import struct

# The column of each machine's numbers below, and its AUDIT_ARCH.
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_FREE = {
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "pwrite64": (18, 68),
    "lseek": (8, 62),
    "close": (3, 57),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "fsync": (74, 82),
    "ftruncate": (77, 46),
    "getdents64": (217, 61),
    "stat": (4, None),
    "lstat": (6, None),
    "fstat": (5, 80),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getcwd": (79, 17),
    "chdir": (80, 49),
    "rename": (82, None),
    "renameat": (264, 38),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rmdir": (84, None),
    "poll": (7, None),
    "ppoll": (271, 73),
    "pselect6": (270, 72),
    "brk": (12, 214),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "futex": (202, 98),
    "set_robust_list": (273, 99),
    "rseq": (334, 293),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "setitimer": (38, 103),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "nanosleep": (35, 101),
    "gettimeofday": (96, 169),
    "times": (100, 153),
    "getrusage": (98, 165),
    "getrandom": (318, 278),
    "getpid": (39, 172),
    "getppid": (110, 173),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "uname": (63, 160),
    "sysinfo": (99, 179),
    "exit": (60, 93),
    "exit_group": (231, 94),
}
_GUARDED = {
    "clone": (56, 220),
    "clone3": (435, 435),
    "open": (2, None),
    "openat": (257, 56),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "prlimit64": (302, 261),
    "tgkill": (234, 131),
}

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_WHOLE = 0xFFFFFFFF

_CLONE_FILES, _CLONE_THREAD = 0x400, 0x10000
_O_WRONLY, _O_RDWR, _O_ACCMODE, _O_TRUNC = 1, 2, 3, 0x200
_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_DUPFD_CLOEXEC = 0, 1, 2, 3, 1030
_TCGETS, _FIONCLEX, _FIOCLEX = 0x5401, 0x5450, 0x5451

# An argument's position, a mask, and what the masked argument must be.
Condition = tuple[int, int, int]


def _conditions(process: int) -> dict[str, list[Condition]]:
    """A guarded call is allowed if one of its conditions holds."""

    def opening(flags: int) -> list[Condition]:
        # Before Linux 6.2, Landlock lets a file be truncated by an open that is not for writing.
        return [(flags, _O_TRUNC, 0), (flags, _O_ACCMODE, _O_WRONLY), (flags, _O_ACCMODE, _O_RDWR)]

    return {
        "clone": [(0, _CLONE_THREAD | _CLONE_FILES, _CLONE_THREAD | _CLONE_FILES)],
        "open": opening(1),
        "openat": opening(2),
        "mkdir": [(1, 0o700, 0o700)],
        "mkdirat": [(2, 0o700, 0o700)],
        "fcntl": [(1, _WHOLE, command) for command in (_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_DUPFD_CLOEXEC)],
        "ioctl": [(1, _WHOLE, request) for request in (_TCGETS, _FIONCLEX, _FIOCLEX)],
        "prlimit64": [(0, _WHOLE, 0)],
        "tgkill": [(0, _WHOLE, process)],
    }


def _instruction(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, operand)


def _if_equal(value: int | None, body: list[bytes]) -> list[bytes]:
    return [] if value is None else [_instruction(_IF_EQUAL, value, 0, len(body)), *body]


def program(machine: str, process: int) -> list[bytes]:
    column, architecture = MACHINES[machine]
    allow, deny = _instruction(_RETURN, _ALLOW), _instruction(_RETURN, _FAIL | errno.EPERM)
    # Another calling convention, such as 32-bit x86, has other numbers.
    steps = [_instruction(_LOAD, _MACHINE_AT), _instruction(_IF_EQUAL, architecture, 1, 0), deny]
    steps.append(_instruction(_LOAD, _NUMBER_AT))
    for numbers in _FREE.values():
        steps += _if_equal(numbers[column], [allow])
    for name, conditions in _conditions(process).items():
        tests = []
        for position, mask, value in conditions:
            tests += [_instruction(_LOAD, _ARGUMENTS_AT + 8 * position), _instruction(_AND, mask)]
            tests += _if_equal(value, [allow])
        steps += _if_equal(_GUARDED[name][column], [*tests, deny])
    # A filter cannot read the flags of clone3. Told that there is no such call, libc uses clone.
    steps += _if_equal(_GUARDED["clone3"][column], [_instruction(_RETURN, _FAIL | errno.ENOSYS)])
    return [*steps, deny]
