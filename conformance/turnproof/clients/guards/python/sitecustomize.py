# mypy: ignore-errors
"""The guard in the target's own Python, which may be an old one and has no turnproof in it."""

import builtins
import errno
import io
import json
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location

ORDERS = json.loads(os.environ.get("TURNPROOF_GUARD", "{}"))


def is_within(path, folder):
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(folder + os.sep))


def in_the_copy(path):
    """The same file in the copy of the project, if it has one."""
    real = os.path.realpath(path)
    if not ORDERS["root"] or not is_within(real, ORDERS["root"]):
        return path
    twin = ORDERS["copy"] + real[len(ORDERS["root"]) :]
    return twin if os.path.exists(twin) and os.path.realpath(twin) != real else path


def keep_env_files_closed():
    """A package in a virtual environment looks for .env above itself, and finds the real one."""

    def allowed(path):
        if isinstance(path, int):
            return path
        name = os.fsdecode(path)
        if not os.path.basename(name).lower().startswith(".env"):
            return path
        if is_within(os.path.abspath(name), ORDERS["scratch"]):
            name = os.path.realpath(name)  # it may lead out again, through a link
        if is_within(name, ORDERS["scratch"]) or os.path.isdir(name) or not os.path.exists(name):
            return path
        twin = in_the_copy(name)
        return os.devnull if twin == name else twin

    class Open:
        """Unlike a function, it does not become a method in a class that keeps it."""

        def __call__(self, file, *more, **options):
            return plain_open(allowed(file), *more, **options)

        def __getattr__(self, name):
            return getattr(plain_open, name)

    plain_open = io.open
    builtins.open = io.open = Open()


class ModulesFromTheCopy:
    """An editable install points at the real project, by a path or by a finder of its own."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            # Most modules are in a dependency folder, and need no look at the disk.
            if not spec.has_location or "site-packages" in spec.origin:
                return spec
            twin = in_the_copy(spec.origin)
            return spec if twin == spec.origin else spec_from_file_location(name, twin) or spec
        return None


def keep_bytecode_elsewhere():
    """It would go into the project's virtual environment. With none, every start would be slow."""
    read, write = SourceFileLoader.get_data, SourceFileLoader.set_data

    def kept(path):
        real = os.path.realpath(path)
        if not is_within(real, ORDERS["root"]):
            return path
        return ORDERS["bytecode"] + real[len(ORDERS["root"]) :]

    def get_data(self, path):
        is_ours = str(path).endswith(".pyc") and not os.path.exists(path)
        return read(self, kept(path) if is_ours else path)

    SourceFileLoader.get_data = get_data
    SourceFileLoader.set_data = lambda self, path, *more, **options: write(
        self, kept(path), *more, **options
    )
    sys.dont_write_bytecode = False


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if isinstance(host, (str, bytes)) and os.fsdecode(host).lower() not in ORDERS["hosts"]:
        import socket

        kind = OSError if event in ("socket.connect", "socket.sendto") else socket.gaierror
        raise kind(errno.ENETUNREACH, f"turnproof keeps this program from reaching {host}")


def run_the_one_that_this_hides():
    here = os.path.realpath(os.path.dirname(__file__))
    others = [each for each in sys.path if os.path.realpath(each) != here]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.origin is not None:
        spec.loader.exec_module(module_from_spec(spec))


if "hosts" in ORDERS:
    sys.addaudithook(refuse_other_hosts)
if "scratch" in ORDERS:
    keep_env_files_closed()
if ORDERS.get("root"):
    guards = os.path.dirname(__file__)  # which is in the project, if turnproof is its source
    sys.path[:] = [each and in_the_copy(each) for each in sys.path if each != guards]
    sys.meta_path.insert(0, ModulesFromTheCopy)
    keep_bytecode_elsewhere()
run_the_one_that_this_hides()
