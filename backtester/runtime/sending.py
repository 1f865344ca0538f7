"""Pickling an object with the code of its class, for a worker that has none, or an older one."""

import threading
from types import ModuleType
from typing import Any

_registry = threading.RLock()  # cloudpickle keeps one for the whole process


def pickled_with(module: ModuleType | None, value: Any) -> bytes:
    import cloudpickle

    with _registry:
        if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
            return cloudpickle.dumps(value)
        cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
