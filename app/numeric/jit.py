"""`@jit` compiles a plain loop with Numba, and caches the machine code on disk.

This is the one file that uses Numba's internals, which is why its version is pinned. The gains
below are in CPU time for the `news` classifier, measured by disabling one use at a time:

- `_nrt=False`: with reference counting, a batch of articles takes 1.4 times as long.
- `prefetch`: without it, a batch of articles takes 1.15 to 1.25 times as long.
- `bind_signature`: without it, a lone headline takes 1.05 to 1.3 times as long.
- `_InnerDispatcher`: without it, compiling takes 1.7 times as long.
- `_DiskCache`: Numba's way of loading cached code adds 0.1 to 0.2 s to each start.
"""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, codegen, serialize, types
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral
from numba.extending import intrinsic
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parents[1]
_SHARED_DIRECTORIES = (_PACKAGE / "text", _PACKAGE / "numeric")
_USER_CACHE = user_cache_dir("newsbayes", False)
_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Unless these are set, a function inherits them from the first caller that compiles it.
    "_nrt": True,
    "fastmath": False,
}


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, or load it from the cache."""
    return cast(Function, _EntryDispatcher(function))


def jit_in_place[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit`, without reference counting. `function` must not allocate or return an array."""
    return cast(Function, _EntryDispatcher(function, _nrt=False))


def jit_reordered[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit_in_place`, but floating-point sums may be reordered, which lets them vectorize."""
    return cast(Function, _EntryDispatcher(function, _nrt=False, fastmath={"reassoc", "contract"}))


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit`, but a compiled caller includes the body of `function` instead of linking it.

    Each level of calls optimizes all the code below it again, so this compiles faster for a
    function that only calls large ones.
    """
    return cast(Function, _EntryDispatcher(function, inline="always"))


def bind_signature[Function: Callable[..., Any]](function: Function, *arguments: Any) -> Function:
    """Return the overload for the types of `arguments`, which skips type dispatch when called."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


def _define_prefetch(_: Any, array: Any, row: Any) -> Any:
    """In a compiled loop: start loading `array[row]`, so that several cache misses overlap."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table = context.make_array(array)(context, builder, arguments[0])
        stride = builder.extract_value(table.strides, 0)
        offset = builder.mul(stride, context.cast(builder, arguments[1], row, types.intp))
        last_offset = builder.add(offset, builder.sub(stride, stride.type(1)))
        pointer, prefetch_flags = cgutils.voidptr_t, [*map(cgutils.int32_t, (0, 3, 1))]
        function_type = ir.FunctionType(ir.VoidType(), [pointer, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        for byte_offset in (offset, last_offset)[: array.ndim]:
            address = cgutils.pointer_add(builder, table.data, byte_offset, pointer)
            builder.call(function, [address, *prefetch_flags])

    return types.void(array, row), generate_code


prefetch: Callable[[Any, Any], None] = intrinsic(_define_prefetch)


class _EntryDispatcher(CPUDispatcher):
    """The dispatcher that Python calls. Compiled callers link an `_InnerDispatcher` instead."""

    def __init__(self, function: Any, **options: object) -> None:
        super().__init__(function, targetoptions=_OPTIONS | options)
        self._cache = _DiskCache(function)

    @cached_property
    def _inner(self) -> _InnerDispatcher:
        return _InnerDispatcher(
            self.py_func,
            targetoptions=self.targetoptions | {"no_cpython_wrapper": True},
            pipeline_class=_InnerCompiler,
        )

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._inner)


class _InnerDispatcher(CPUDispatcher):
    """A dispatcher that omits the wrapper that unboxes Python arguments."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba would compile another overload for each constant that it is called with.
        return super().get_call_template([*map(unliteral, arguments)], keywords)


class _InnerCompiler(Compiler):
    """Numba's compiler, with an `_InnerLibrary` as its output."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _InnerLibrary(codegen.JITCodeLibrary):
    """LLVM code that is only linked into its callers, each of which emits its own copy.

    Omitting the work that is of no use to them makes compiling a tenth faster.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:  # Numba builds a pass manager for these too
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Leave the optimization to the caller, which repeats it in any case."""

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy of the module for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no machine code for it
        super()._finalize_specific()


class _DiskCache(caching.NullCache):
    """One file per signature, in `__pycache__` or else in the user's cache directory.

    Numba's cache ignores a filled cache that it cannot write to, as in a container, misses a change
    to a function from another file, and has an index that two processes can corrupt.
    """

    def __init__(self, function: Any) -> None:
        self._source = Path(function.__code__.co_filename)
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._list_paths(signature, context):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                saved = pickle.loads(path.read_bytes())
                # Numba would first import its whole compiler, and SciPy. This is all it needs.
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *saved)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        assert not result.library.has_dynamic_globals, "pass a large array as an argument"
        for path in self._list_paths(signature, result.target_context):
            with suppress(OSError):  # with nowhere to write, every start compiles
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary_path = path.with_suffix(f".{uuid.uuid4().hex}")
                temporary_path.write_bytes(serialize.dumps(result._reduce()))
                temporary_path.replace(path)
                for cached_path in path.parent.glob(f"{self._name}-*.nbc"):
                    if _hash_sources(self._source.parent) not in cached_path.name:
                        cached_path.unlink(missing_ok=True)
                return

    def _list_paths(self, signature: Any, context: Any) -> list[Path]:
        variant = _hash_bytes(
            repr(
                (signature, context.codegen().magic_tuple(), sys.version, numba.config.BOUNDSCHECK)
            ).encode()
        )
        name = f"{self._name}-{_hash_sources(self._source.parent)}-{variant}.nbc"
        install = _hash_bytes(bytes(_PACKAGE))
        return [self._source.with_name("__pycache__") / name, Path(_USER_CACHE, install, name)]


@cache
def _hash_sources(directory: Path) -> str:
    """Hash the sources that a compiled function in `directory` may call."""
    files = [
        path
        for source_directory in (directory, *_SHARED_DIRECTORIES)
        for path in sorted(source_directory.glob("*.py"))
    ]
    sources = b"".join(path.read_bytes() for path in (Path(__file__), *files))
    return _hash_bytes(sources + numba.__version__.encode())


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
