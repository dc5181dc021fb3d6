"""Loading the user's own Python, and telling it of events."""

import pkgutil
import sys
from pathlib import Path

from livegate.access.hook import Hook
from livegate.devices.worker import describe_failure
from livegate.door.events import Event
from livegate.errors import ConfigError, DeviceError


def load_hook(name: str, folder: Path | None, place: str) -> Hook:
    """Import `module:function`, from the environment or from `folder`."""
    if name.count(":") != 1:
        raise ConfigError(f"{place}: expected module:function, got {name!r}")
    if folder and str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))
    try:
        hook = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        plain = isinstance(error, ImportError | AttributeError | SyntaxError)
        raise ConfigError(f"{place}: cannot load {name!r}: {error if plain else describe_failure(error)}") from error
    if not callable(hook):
        raise ConfigError(f"{place}: {name!r} is not a function")
    return hook


def tell_hooks(hooks: list[Hook], event: Event) -> None:
    """One hook's failure does not keep the event from the others."""
    failures = []
    for hook in hooks:
        try:
            hook(event.as_dict())
        except Exception as error:
            failures.append(describe_failure(error))
    if failures:
        raise DeviceError("; ".join(failures))
