"""Compiled kernels, cached on disk under a hash of everything that goes into them.

Numba's own `cache=True` keeps stale code when a callee changes, fails on a damaged file
and can mix up the entries of two processes. Here an entry is one checksummed file that is
written atomically, and whatever cannot be read or written is simply compiled again.
"""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature
from numba.extending import _Intrinsic, is_jitted

from cycles.saving import write_atomically

# Left unset, fastmath would be inherited from whichever kernel happens to call first.
DEFAULT_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,
    "no_cfunc_wrapper": True,
}
DIGEST_LENGTH = 32


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile like `numba.njit`, with or without options, and cache the result on disk.

    By default a kernel releases the GIL and divides by zero as NumPy does.

    >>> kernel(lambda x: 1 / x)(0.0)
    inf
    """
    if function is None:
        return lambda function: kernel(function, **options)
    return _Kernel(function, targetoptions=DEFAULT_OPTIONS | options)


@cache
def load(source: str, **options: Any) -> ModuleType:
    """Run generated source as a module in which every function is a kernel with these options.

    The source may import other kernels, and may decorate its own to give them others.
    A copy is left in the cache to be read by people; it is never run.
    """
    module = _new_module(source, options)
    module.__file__ = str(path := cache_folder() / f"{module.__name__}.py")
    exec(compile(source, path, "exec"), vars(module))
    _compile_functions(module, vars(module), options)
    if not os.path.exists(path):
        _keep(path, source.encode())
    return module


def bind(module: ModuleType, imports: Mapping[str, ModuleType], **options: Any) -> ModuleType:
    """A copy of a module in which every function is a kernel with these options.

    Where the module has imported another under a name in `imports`, the copy calls that one instead.
    """
    return _bound(module, tuple((name, imports[name]) for name in vars(module) if name in imports), **options)


@cache
def _bound(module: ModuleType, imports: tuple[tuple[str, ModuleType], ...], **options: Any) -> ModuleType:
    copy = _new_module(module.__name__, [(name, other.__name__) for name, other in imports], options)
    vars(copy).update(
        {name: x for name, x in vars(module).items() if not name.startswith("__")}, **dict(imports)
    )
    _compile_functions(copy, vars(module), options)
    return copy


def _new_module(*identity: object) -> ModuleType:
    module = ModuleType(f"cyclesmith_kernel_{_digest(repr(identity).encode())}")
    sys.modules[module.__name__] = module  # cached code finds its globals by this name
    return module


def _compile_functions(module: ModuleType, original: dict[str, Any], options: Mapping[str, Any]) -> None:
    """Give `module` a kernel for each function that was defined in the namespace `original`."""
    for name, value in list(original.items()):
        if isinstance(value, FunctionType) and value.__globals__ is original:
            function = FunctionType(value.__code__, vars(module), name, value.__defaults__)
            setattr(module, name, kernel(function, **options))


def record(**fields: Any) -> np.ndarray:
    """Named numbers for kernels, as an array of one record, which Numba takes faster than a bare record."""
    arrays = {name: np.asarray(value) for name, value in fields.items()}
    return np.array(
        [tuple(arrays.values())], _layout(*((name, x.dtype, x.shape) for name, x in arrays.items()))
    )


@cache  # Numba would compare two equal layouts field by field on every call.
def _layout(*fields: Any) -> np.dtype:
    return np.dtype(list(fields), align=True)


def cache_folder() -> Path:
    """CYCLESMITH_CACHE if it is set, else `cyclesmith` in the user's cache folder."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("CYCLESMITH_CACHE") or Path(user_cache, "cyclesmith"))


class _Kernel(CPUDispatcher):
    """Numba's compiled function, with the cache below, and less to compile when another kernel calls it."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cache = _DiskCache(self)

    @cached_property
    def _numba_type_(self) -> Any:
        """What other kernels call: a twin without the code that converts Python's objects."""
        twin = _Kernel(self.py_func, targetoptions=self.targetoptions | {"no_cpython_wrapper": True})
        self._twin = twin  # its type holds it only weakly
        return numba.types.Dispatcher(twin)

    def specialised(self, *examples: Any) -> Callable[..., Any]:
        """The machine code for arguments of these types, which is called without looking at their types."""
        return self.compile(tuple(map(numba.typeof, examples)))

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a copy for each constant argument, such as True or 0."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


class _DiskCache(NullCache):
    """The machine code of one kernel, a file for each signature."""

    def __init__(self, compiled: Any) -> None:
        self.compiled = compiled
        self.folder = cache_folder()
        self.files = IndexDataCacheFile(str(self.folder), "", None)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the kernel's code and options, and with all that it calls or reads.

        It is taken from the code that is loaded, since the file may have been edited since.
        """
        function = self.compiled.py_func
        options = sorted((k, _describe(v)) for k, v in self.compiled.targetoptions.items())
        used = [_describe(value) for value in _outside_values(function)]
        identity = (function.__module__, function.__qualname__, self.compiled.locals)
        return _digest(repr((identity, _describe(function), options, used)).encode())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        path = self._path(sig, target_context.codegen())
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[-DIGEST_LENGTH:] == _digest(stored[:-DIGEST_LENGTH]).encode():
                return CompileResult._rebuild(target_context, *self.files._load_data(path.name))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not (cres.lifted or cres.library.has_dynamic_globals):
            code = self.files._dump(cres._reduce())
            _keep(self._path(sig, cres.codegen), code + _digest(code).encode())

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = (sys.version, numba.__version__, np.__version__, os.environ.get("NUMBA_BOUNDSCHECK"))
        types = [(str(each), getattr(each, "fields", None)) for each in normalize_signature(signature)[0]]
        key = repr((self.fingerprint, types, codegen.magic_tuple(), versions))
        return self.folder / f"{self.compiled.__name__}-{_digest(key.encode())}.nbc"


def _outside_values(function: FunctionType) -> list[Any]:
    """The globals, module attributes and closure cells that Numba freezes into a function."""
    names = sorted(_names(function.__code__))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(value) for value in values if isinstance(value, ModuleType)]
    values += [module[name] for module in modules for name in names if name in module]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    return [value for value in values if getattr(value, "py_func", None) is not function]


def _names(code: CodeType) -> set[str]:
    inner = [_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def _describe(value: Any) -> str:
    """Text that is the same in every process, and differs when the value does."""
    if is_jitted(value):
        return getattr(vars(value)["_cache"], "fingerprint", None) or _describe(value.py_func)
    if isinstance(value, _Intrinsic):
        return _describe(inspect.unwrap(value))
    if isinstance(value, FunctionType):
        return _describe((value.__code__, value.__defaults__))
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_consts, value.co_names, value.co_varnames))
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{_digest(value.tobytes())}"
    if isinstance(value, tuple | set | frozenset):
        items = [_describe(item) for item in value]
        return repr(items if isinstance(value, tuple) else sorted(items))
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return repr(value)
    return f"{getattr(value, '__name__', type(value).__name__)}{getattr(value, '_fields', '')}"


def _keep(path: Path, content: bytes) -> None:
    with suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(path, content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]
