"""The runtimes that MemoryHub models: each package here, with the `ADAPTER` in its `adapter` module."""

from importlib import import_module
from pkgutil import iter_modules

from memoryhub import runtimes
from memoryhub.runtimes.adapter import Adapter
from memoryhub.runtimes.unmodelled import UNMODELLED
from memoryhub.runtimes.workspace import FIRST_RUNTIMES


def _place_in_lists(adapter: Adapter) -> tuple[int, str]:
    known = adapter.runtime.id
    return FIRST_RUNTIMES.index(known) if known in FIRST_RUNTIMES else len(FIRST_RUNTIMES), known


_PACKAGES = [found.name for found in iter_modules(runtimes.__path__, f"{runtimes.__name__}.") if found.ispkg]
ADAPTERS: tuple[Adapter, ...] = tuple(
    sorted((import_module(f"{name}.adapter").ADAPTER for name in _PACKAGES), key=_place_in_lists)
)
ADAPTER_OF = {adapter.runtime.id: adapter for adapter in ADAPTERS}
RUNTIMES = {adapter.runtime.id: adapter.runtime for adapter in ADAPTERS}
# The ids of the runtimes that can say what they would load, and from a subfolder.
SUPPOSABLE = tuple(adapter.runtime.id for adapter in ADAPTERS if adapter.follows_start)
SEARCHED_FOR = (*RUNTIMES, UNMODELLED)  # All that this release's discovery knows.
STORE_KINDS = {adapter.stores.area: adapter.stores for adapter in ADAPTERS if adapter.stores}  # By area.
USUAL_FILES = dict(sorted(pair for adapter in ADAPTERS for pair in adapter.usual_files.items()))
APP_RUNTIMES = {adapter.runtime.id: adapter.runtime for adapter in ADAPTERS if adapter.runs_apps}
