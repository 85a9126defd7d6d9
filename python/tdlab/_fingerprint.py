"""A hash of all that a class's behaviour depends on, by which its stored runs are keyed.

A notebook's code has no file, and a class leans on helpers and constants outside itself. So the hash is
of what is in memory: the class, the bytecode of its methods, the globals that those name, and so on to
the end. A text that names a file or an environment variable brings its content along. An installed library
counts only by its name and version. Line numbers, comments and addresses are left out, so that running a
cell again, or another process, gives the same hash.
"""

import dis
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

SCALARS = (type(None), bool, int, float, complex, str)
# Python's and tdlab's own notes on a class or a module, some of which change as it runs.
BOOKKEEPING = {
    *("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__annotations_cache__", "__name__", "__package__", "__loader__", "__spec__"),
    *("__file__", "__path__", "__cached__", "__builtins__", "__warningregistry__"),
    *("_parameters", "_traces"),
}
# Code that calls these can read any global.
BACK_DOORS = {"globals", "eval", "exec"}
ENVIRONMENT_READERS = {"environ", "getenv"}
ALWAYS_LIBRARIES = ("tdlab", "gymnasium")
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def fingerprint(subject: Any, *more: Any) -> str:
    """The package that `subject` comes from counts in full, even if it is installed."""
    walk = Walk(own_package=package_of(getattr(subject, "__module__", None) or ""))
    digest = hashlib.blake2b(digest_size=16)
    # Each is kept alive, so that its id is not used again.
    seen: dict[int, tuple[int, Any]] = {}
    waiting = [subject, *more]
    while waiting:
        value = waiting.pop()
        if type(value) in SCALARS:
            digest.update(f"{value!r},".encode())
            if type(value) is str:
                waiting.extend(walk.files_called(value))
        elif type(value) in (bytes, bytearray):
            digest.update(b"%d:" % len(value) + value)
        elif id(value) in seen:
            digest.update(b"again %d," % seen[id(value)][0])
        else:
            # Whether two equal constants are one object differs from process to process.
            if not isinstance(value, tuple | frozenset | CodeType):
                seen[id(value)] = (len(seen), value)
            parts = walk.parts(value)
            digest.update(f"{type(value).__name__}({len(parts)})".encode())
            waiting.extend(parts)
    return digest.hexdigest()


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_library(module: str) -> bool:
    """Whether it is installed, and so is not edited between two runs."""
    package = package_of(module)
    if package in ALWAYS_LIBRARIES:
        return True
    file = getattr(sys.modules.get(module), "__file__", None) or getattr(sys.modules.get(package), "__file__", None)
    if package == "__main__" or not isinstance(file, str):
        return package in sys.stdlib_module_names
    path = Path(file)
    return path.is_relative_to(STANDARD_LIBRARY) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


class Walk:
    def __init__(self, own_package: str) -> None:
        self.own_package = None if own_package in ALWAYS_LIBRARIES else own_package
        # Where a file's name may start from: here, and beside the code that has been met so far.
        self.folders = [""]

    def parts(self, value: Any) -> list[Any]:
        """What a value is made of."""
        if type(value) in (tuple, list):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            names = repr((value.co_names, value.co_varnames, value.co_freevars))
            return [value.co_code, value.co_consts, names, getattr(value, "co_exceptiontable", b"")]
        if isinstance(value, PurePath):
            return [str(value)]
        if isinstance(value, ModuleType):
            return self.parts_of_module(value)
        if isinstance(value, type):
            return self.as_library(value.__module__, value.__qualname__) or [value.__bases__, *attributes(value)]
        if isinstance(value, FunctionType):
            return self.parts_of_function(value)
        if isinstance(value, BuiltinFunctionType) and value.__module__:
            return [value.__name__, sys.modules.get(value.__module__)]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        return parts_of_object(value)

    def files_called(self, name: str) -> list[bytes]:
        """The content of each file that the name could mean."""
        paths = dict.fromkeys(os.path.join(folder, name) for folder in self.folders)
        contents = []
        for path in filter(os.path.isfile, paths):
            with suppress(OSError):
                contents.append(Path(path).read_bytes())
        # A file that two of the folders lead to counts once, so the working folder does not matter.
        return sorted(set(contents))

    def as_library(self, module: str, name: str) -> list[Any]:
        """Empty if the module is the user's."""
        package = package_of(module)
        if package == self.own_package or not is_library(module):
            return []
        return [module, name, str(getattr(sys.modules.get(package), "__version__", ""))]

    def parts_of_module(self, module: ModuleType) -> list[Any]:
        if library := self.as_library(module.__name__, ""):
            return library
        file = getattr(module, "__file__", None) or ""
        is_compiled = file.endswith((".so", ".pyd"))
        return [Path(file).read_bytes()] if is_compiled else sorted(attributes(module), key=lambda pair: pair[0])

    def parts_of_function(self, function: FunctionType) -> list[Any]:
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                enclosed.append(cell.cell_contents)
        if library := self.as_library(function.__globals__.get("__name__", ""), function.__qualname__):
            # A library's decorator may hold a user's function or, like `singledispatch`, several.
            return [*library, getattr(function, "__wrapped__", enclosed), getattr(function, "registry", None)]
        folder = os.path.dirname(function.__globals__.get("__file__") or "")
        if folder not in self.folders:
            self.folders.append(folder)
        defaults = (function.__defaults__, function.__kwdefaults__)
        return [function.__code__, defaults, enclosed, vars(function), *used(function.__code__, function.__globals__)]


def attributes(owner: type | ModuleType) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in vars(owner).items() if name not in BOOKKEEPING]


def used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The globals that some code reads, and the modules that it imports."""
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for position, instruction in enumerate(instructions):
        name = instruction.argval
        if instruction.opname == "IMPORT_NAME":
            level, names = (earlier.argval for earlier in instructions[position - 2 : position])
            # If this fails, so will the code, and it may be ready for that.
            with suppress(Exception):
                yield __import__(name, namespace, {}, names, level)
        elif instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if name in namespace:
                yield name, namespace[name]
            elif name in BACK_DOORS:
                yield {name: value for name, value in namespace.items() if name not in BOOKKEEPING}
    if not ENVIRONMENT_READERS.isdisjoint(code.co_names):
        texts = [*code.co_consts, *map(namespace.get, code.co_names)]
        yield [os.environ.get(text) for text in texts if type(text) is str and text.isidentifier()]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from used(constant, namespace)


def parts_of_object(value: Any) -> list[Any]:
    """What pickle would save of it."""
    fields = getattr(value, "__dict__", {})
    if "__wrapped__" in fields:
        # Such as a function of Numba's, whose other fields change as it compiles.
        return [type(value), fields["__wrapped__"]]
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # noqa: BLE001
        # Such as a lock or an open file.
        return [type(value), fields]
    if isinstance(recipe, str):
        return [type(value), recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
