"""Has Linux confine this process for good: Landlock for files, seccomp for the rest.

Neither needs privileges or user namespaces, which Ubuntu and container runtimes withhold.
"""

from __future__ import annotations

import ctypes
import math
import os
import platform
import signal
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import system_calls

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446
_LANDLOCK_ASK_VERSION = _LANDLOCK_PATH_BENEATH = 1

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_OWN = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE

# What Python's extensions and OpenCASCADE load on demand.
_SYSTEM = [
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/dev/urandom"),
    *("/usr/share/fonts", "/usr/local/share/fonts", "/etc/fonts", "/usr/share/fontconfig", "/var/cache/fontconfig"),
]


class UnconfinedError(Exception):
    pass


def _call(function: str, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def end_with(server: int) -> None:
    """Has this process killed when the server dies."""
    if sys.platform == "linux":
        _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        # The server may have died already. This only asks whether it is there.
        os.kill(server, 0)
    else:
        threading.Thread(target=_watch, args=[server], daemon=True).start()


def _watch(server: int) -> None:
    """Where the system has no signal for it."""
    try:
        if sys.platform == "win32":
            import _winapi

            # The server may be the grandparent, since an environment's python.exe starts the real one.
            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, server), _winapi.INFINITE)
        else:
            while True:
                os.kill(server, 0)
                time.sleep(0.2)
    finally:
        os._exit(1)


def limit(seconds: float, memory_bytes: int, file_bytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    # Time is the server's to keep. This ends a busy script that has outlived it.
    processor_seconds = math.ceil(sum(os.times()[:2]) + (seconds + 5) * (os.cpu_count() or 1))
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: processor_seconds,
        resource.RLIMIT_FSIZE: file_bytes,
        resource.RLIMIT_NOFILE: 256,
    }
    if sys.platform == "linux":
        limits[resource.RLIMIT_AS] = memory_bytes
    for kind, wanted in limits.items():
        most = resource.getrlimit(kind)[1]
        lowest = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        resource.setrlimit(kind, (lowest, lowest))


def confine(folder: Path, witness: Path) -> None:
    """Leaves this process its own `folder`, and proves that on `witness`, a file outside it."""
    if sys.platform != "linux" or platform.machine() not in system_calls.MACHINES or sys.maxsize < 2**32:
        raise UnconfinedError("this is not 64-bit Linux on x86 or ARM")
    steps: dict[str, Callable[[], object]] = {
        "counting threads": _require_one_thread,
        "giving up privileges": _give_up_privileges,
        "Landlock": lambda: _restrict_files(folder),
        "seccomp": _restrict_calls,
    }
    for name, step in steps.items():
        try:
            step()
        except OSError as error:
            raise UnconfinedError(f"{name} failed ({error.strerror})") from error
    _prove(witness)


def _require_one_thread() -> None:
    if len(os.listdir("/proc/self/task")) > 1:
        raise UnconfinedError("a package started a thread, which would stay outside the confinement")


def _give_up_privileges() -> None:
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def _restrict_files(folder: Path) -> None:
    version = _call("syscall", _LANDLOCK_CREATE_RULESET, None, 0, _LANDLOCK_ASK_VERSION)
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    rules = _call("syscall", _LANDLOCK_CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    libraries = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    # The rest of the import path may be a project that was installed as editable, with all that lies in it.
    packages = [path for path in map(Path, sys.path) if path.name in ("site-packages", "dist-packages")]
    readable = [*libraries, *packages, *map(Path, _SYSTEM)]
    allowed = dict.fromkeys(readable, _READ) | {Path(os.devnull): _READ | _WRITE_FILE, folder: _OWN}
    for path, access in allowed.items():
        if path.exists():
            fitting = handled if path.is_dir() else _READ_FILE | _WRITE_FILE
            opened = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", access & fitting, opened)
            _call("syscall", _LANDLOCK_ADD_RULE, rules, _LANDLOCK_PATH_BENEATH, rule, 0)
            os.close(opened)
    _call("syscall", _LANDLOCK_RESTRICT_SELF, rules, 0)
    os.close(rules)


def _restrict_calls() -> None:
    # With the filter's rule for mkdir, every folder that the script makes can be measured and removed.
    os.umask(0o077)
    program = system_calls.program(platform.machine(), os.getpid())
    buffer = ctypes.create_string_buffer(b"".join(program))
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(buffer)))


def _prove(witness: Path) -> None:
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside its folder": witness.read_bytes,
        "write a file outside its folder": lambda: witness.with_name("written").write_bytes(b""),
        "truncate a file outside its folder": lambda: os.open(witness, os.O_RDONLY | os.O_TRUNC),
        "change a file's mode": lambda: witness.chmod(0o600),
        "open a socket": socket.socket,
        "start a process": lambda: os.fork() or os._exit(0),
        "signal the server": lambda: os.kill(os.getppid(), 0),
    }
    for what, attempt in attempts.items():
        try:
            attempt()
        except PermissionError:
            continue
        raise UnconfinedError(f"a script could still {what}")
