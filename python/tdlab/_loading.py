"""Finding plugin classes, and describing them to the host."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from tdlab._gymnasium import REVISION, Gymnasium
from tdlab.errors import Refusal, describe
from tdlab.plugin import Plugin

GivenPlugin = type[Plugin] | str | os.PathLike[str]
GivenPlugins = GivenPlugin | Iterable[GivenPlugin]

# By script: the user's other modules that were first imported for it.
_imported_by: dict[Path, list[str]] = {}


class Description:
    def __init__(self, plugin: type[Plugin], file: str, identity: str) -> None:
        plugin._declare()
        self.kind = plugin._kind
        self.name = plugin.name
        self.summary = (plugin.__doc__ or plugin.__name__).strip().partition("\n")[0].removesuffix(".")
        self.version = str(plugin.version)
        self.citation = plugin.citation
        self.file = file
        self.identity = identity
        self.parameters = plugin._parameters
        self.curves = getattr(plugin, "curves", ())
        self.abilities = [name for name, has in plugin._abilities().items() if has]
        self.create = plugin._create


class Plugins:
    """Those that a call was given, and those that its scenario names by their classes."""

    def __init__(self, given: GivenPlugins, in_scenario: Iterable[type[Plugin]] = ()) -> None:
        listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        self.places = [place for place in listed if isinstance(place, str | os.PathLike)]
        classes = [plugin for plugin in listed if not isinstance(plugin, str | os.PathLike)]
        self.descriptions = [describe_class(plugin) for plugin in dict.fromkeys([*classes, *in_scenario])]


def describe_class(plugin: type[Plugin]) -> Description:
    from tdlab._fingerprint import fingerprint

    if not is_subclass(plugin):
        kinds = "tdlab.Learner, ControlLearner, Strategy or Environment"
        raise Refusal(f"a plugin is a path or a subclass of {kinds}, and {plugin!r} is neither")
    if not is_whole(plugin):
        raise Refusal(f"{plugin.__name__} needs a method `{'` or `'.join(plugin._needed_methods)}`")
    return Description(plugin, f"the class {plugin.__qualname__}", fingerprint(plugin))


def own_plugins() -> list[Description]:
    file = os.path.join(os.path.dirname(__file__), "_gymnasium.py")
    return [Description(Gymnasium, file, f"revision {REVISION}")]


def load_script(script: Path) -> list[Description]:
    """Runs a file anew, with the modules beside it, so that an edit to any of them takes effect."""
    from tdlab._fingerprint import fingerprint

    with importing_anew(script):
        try:
            source = script.read_bytes()
            module = run_script(script, source)
        except (Exception, SystemExit) as error:
            raise Refusal(f"{script} cannot be loaded: {describe(error)}") from error
        plugins = plugins_of(module)
        # A file may be there only to register environments.
        if not plugins and "gymnasium" not in sys.modules:
            raise Refusal(f"{script} has no plugin, such as a subclass of tdlab.Learner with an `update`")
        return [Description(plugin, str(script), fingerprint(plugin, source)) for plugin in plugins]


@contextmanager
def importing_anew(script: Path) -> Iterator[None]:
    from tdlab._fingerprint import is_library

    for name in _imported_by.pop(script, []):
        sys.modules.pop(name, None)
    if str(script.parent) not in sys.path:
        sys.path.append(str(script.parent))
    earlier = set(sys.modules)
    # Cached bytecode would hide an edit that is made within the same second.
    wrote_no_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode
        _imported_by[script] = [name for name in set(sys.modules) - earlier if not is_library(name)]


def run_script(script: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"tdlab_plugin_{script.stem}")
    module.__file__ = str(script)
    sys.modules[module.__name__] = module
    exec(compile(source, script, "exec"), vars(module))  # noqa: S102
    return module


def plugins_of(module: ModuleType) -> list[type[Plugin]]:
    """Those that it defines or, if it defines none, those that it imports."""
    public = [value for name, value in vars(module).items() if not name.startswith("_")]
    plugins = list(dict.fromkeys(value for value in public if is_subclass(value) and is_whole(value)))
    return [plugin for plugin in plugins if plugin.__module__ == module.__name__] or plugins


def is_subclass(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Plugin) and hasattr(value, "_kind")


def is_whole(plugin: type[Plugin]) -> bool:
    return any(plugin._overrides(method) for method in plugin._needed_methods)
