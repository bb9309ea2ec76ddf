"""The runtimes that MemoryHub models."""

from memoryhub.runtimes.digitorn.adapter import ADAPTER as DIGITORN
from memoryhub.runtimes.digitorn_go.adapter import ADAPTER as DIGITORN_GO
from memoryhub.runtimes.pizzapi.adapter import ADAPTER as PIZZAPI

ADAPTERS = (PIZZAPI, DIGITORN, DIGITORN_GO)
RUNTIMES = {adapter.runtime.id: adapter.runtime for adapter in ADAPTERS}
