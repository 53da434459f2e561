"""An ActGPU library for Python, as `actc -shared --python` wrote it. It needs NumPy, and the
library in its own folder.

An Instance has a method send_NAME for each message of the Host, and on_NAME for each that is a
callback. The library's structs are here as NumPy dtypes, and its enums as IntEnums.
"""
import builtins
import collections
import collections.abc
import ctypes
import enum
import inspect
import keyword
import math
import operator
import os
import reprlib
import signal
import threading
import time
import weakref
from typing import Any, Callable, Container, Optional

import numpy

_OK, _PENDING, _REFUSED, _FAILED, _EXITED = 0, 1, -1, -2, -3
_TURN_MS = 50  # Python handles signals only between calls of C.
_SCALARS = {"bool": "?", "byte": "u1", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
            "float": "f4", "double": "f8"}
_functions: dict[str, Any] = {}
_callbacks: dict[str, "_Message"] = {}


class Error(Exception):
    """`results` has those that a run had gathered before it."""
    results: list[Any] = []


class Refused(Error):
    """The call has changed nothing."""


class Failed(Error):
    """A fault or a failure has ended the instance."""


class Exited(Error):
    """The program has called exit(0)."""


def _check(status: int) -> int:
    if status < 0:
        kind = {_REFUSED: Refused, _EXITED: Exited}.get(status, Failed)
        raise kind(_functions["error"]().decode(errors="replace"))
    return status


def _free_name(name: str, taken: Container[str]) -> str:
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


# ---- From Python's values to arrays, with no silent loss ----

def _with_objects(dtype: Any) -> Any:
    """The same shape of struct, with a Python object for each number."""
    if dtype.subdtype:
        return numpy.dtype((_with_objects(dtype.base), dtype.shape))
    if dtype.names:
        return numpy.dtype([(name, _with_objects(dtype[name])) for name in dtype.names])
    return numpy.dtype(object)


def _checked_shape(value: Any, dtype: Any) -> tuple[int, ...]:
    """Of a value that is to fill an array of `dtype`. NumPy would copy a lone number into every
    field of a struct, and into every element of a field."""
    if not dtype.names:
        return numpy.shape(value)
    if isinstance(value, (numpy.ndarray, numpy.void)) and value.dtype.names == dtype.names:
        return value.shape
    if isinstance(value, collections.abc.MutableSequence):
        shapes = {_checked_shape(item, dtype) for item in value}
        if len(shapes) > 1:
            raise ValueError("the items differ in shape")
        return (len(value), *(shapes.pop() if shapes else ()))
    if not isinstance(value, tuple) or len(value) != len(dtype.names):
        raise TypeError(f"expected a tuple of the fields {dtype.names}, not {reprlib.repr(value)}")
    for name, item in zip(dtype.names, value):
        field = dtype[name]
        if (field.shape or field.names) and _checked_shape(item, field.base) != field.shape:
            raise ValueError(f"the field '{name}' must have the shape {field.shape}")
    return ()


def _to_structs(value: Any, dtype: Any) -> Any:
    if not isinstance(value, (numpy.ndarray, numpy.void)):
        _checked_shape(value, dtype)
        value = numpy.array(value, _with_objects(dtype))
    if set(value.dtype.names or ()) != set(dtype.names):
        raise TypeError(f"expected the fields {dtype.names}, not {value.dtype}")
    structs = numpy.zeros(value.shape, dtype)
    for name in dtype.names:
        field = _to_array(value[name], dtype[name].base)
        if field.size and field.shape != structs[name].shape:
            raise ValueError(f"the field '{name}' must have the shape {dtype[name].shape}")
        structs[name] = field.reshape(structs[name].shape)
    return structs


def _to_numbers(value: Any, dtype: Any) -> Any:
    array = numpy.asarray(value)
    if array.dtype == object:
        value = array.tolist()
        array = numpy.asarray(value)
    kinds = {"b": "b", "f": "biuf"}.get(dtype.kind, "biu")
    if kinds == "biu" and array.dtype.kind in "fO" and not isinstance(value, numpy.ndarray):
        # NumPy has no type for some mixes of large integers.
        array = numpy.vectorize(operator.index, otypes=[object])(numpy.array(value, object))
    elif array.size and array.dtype.kind not in kinds:
        raise TypeError(f"expected {dtype}, not {array.dtype}")
    if kinds == "biu" and array.size and not numpy.can_cast(array.dtype, dtype):
        for extreme in (int(array.min()), int(array.max())):
            if not numpy.iinfo(dtype).min <= extreme <= numpy.iinfo(dtype).max:
                raise OverflowError(f"{extreme} does not fit {dtype}")
    return array.astype(dtype, order="C")


def _to_array(value: Any, dtype: Any) -> Any:
    if isinstance(value, (bytes, bytearray)):
        if dtype != numpy.uint8:
            raise TypeError(f"expected {dtype}, not bytes; numpy.frombuffer converts them")
        value = memoryview(value)
    if isinstance(value, numpy.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask")
    if isinstance(value, (numpy.ndarray, memoryview)) and numpy.asarray(value).dtype == dtype:
        return numpy.asarray(value, order="C")
    return _to_structs(value, dtype) if dtype.names else _to_numbers(value, dtype)


# ---- Types: `give` makes C's arguments, and `take` reads them ----

class _Scalar:
    def __init__(self, name: str, dtype: Any, members: Any = None) -> None:
        self.name, self.dtype, self.members = name, dtype, members
        self.c_types = [numpy.ctypeslib.as_ctypes_type(dtype)]
        self.range = None
        if dtype.kind in "iu":
            self.range = range(numpy.iinfo(dtype).min, numpy.iinfo(dtype).max + 1)

    def give(self, value: Any) -> tuple[Any, ...]:
        if self.range:
            value = operator.index(value)
            if not self.range.start <= value < self.range.stop:
                raise OverflowError(f"{value} does not fit '{self.name}'")
        elif self.name == "bool" and not isinstance(value, (bool, numpy.bool_)):
            raise TypeError(f"expected a bool, not {type(value).__name__}")
        return (self.c_types[0](value),)

    def take(self, value: Any) -> Any:
        return self.members.get(value, value) if self.members else value


class _Array:
    """With `is_one`, a struct or a fixed array, which C has as a pointer to one element."""

    def __init__(self, name: str, dtype: Any, is_one: bool) -> None:
        self.name, self.dtype, self.is_one = name, dtype, is_one
        self.c_types = [ctypes.c_void_p, ctypes.c_size_t][:1 if is_one else 2]

    def give(self, value: Any) -> tuple[Any, ...]:
        array, shape = _to_array(value, self.dtype.base), self.dtype.shape
        inner = array.shape[array.ndim - len(shape):]
        if (array.shape != shape if self.is_one
                else array.size and (inner != shape or array.ndim == len(shape))):
            raise ValueError(f"expected '{self.name}', not the shape {array.shape}")
        return (array.ctypes, array.size // math.prod(shape))[:len(self.c_types)]

    def take(self, address: int, length: int = 1) -> Any:
        array = numpy.empty(length, self.dtype)
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
        return array[0] if self.is_one else array


class _String:
    name = "string"
    c_types = [ctypes.c_void_p, ctypes.c_size_t]

    def give(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, (str, bytes)):
            raise TypeError(f"expected a str, not {type(value).__name__}")
        data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        return data, len(data)

    def take(self, address: int, length: int) -> str:
        return ctypes.string_at(address, length).decode(errors="surrogateescape")


class _Strings:
    c_types = [ctypes.c_void_p, ctypes.c_size_t]

    class Item(ctypes.Structure):
        _fields_ = [("bytes", ctypes.c_char_p), ("length", ctypes.c_size_t)]

    def __init__(self, name: str) -> None:
        self.name = name

    def give(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, (str, bytes)):
            raise TypeError("expected several strings, not one")
        items: list[Any] = [_String().give(text) for text in value]
        return (self.Item * len(items))(*items), len(items)

    def take(self, address: int, length: int) -> list[str]:
        words = (ctypes.c_size_t * (2 * length)).from_address(address or 0)
        return [_String().take(words[2 * i], words[2 * i + 1]) for i in range(length)]


class _Message:
    def __init__(self, name: str, params: list[tuple[str, Any]]) -> None:
        self.name = name
        self.types = [kind for _, kind in params]
        self.c_types = [ctypes.c_void_p] + [c for kind in self.types for c in kind.c_types]
        self.names: list[str] = []
        for param, _ in params:
            self.names.append(_free_name(param, ["self", *self.names]))
        self.declaration = f"{name}({', '.join(f'{kind.name} {n}' for n, kind in params)})"
        self.result: Any = collections.namedtuple(  # type: ignore[misc]
            _free_name(name, ()) if name.isidentifier() else "result", self.names, rename=True)
        self.result._name = name
        self.result.__reduce__ = lambda result: (_result, (name, *result))

    def give(self, values: tuple[Any, ...]) -> list[Any]:
        args: list[Any] = []
        for name, kind, value in zip(self.names, self.types, values):
            try:
                args += kind.give(value)
            except (TypeError, ValueError, OverflowError) as error:
                error.args = (f"cannot send '{self.name}': '{name}': {error}",)
                raise
        return args

    def take(self, args: tuple[Any, ...]) -> list[Any]:
        rest = iter(args)
        return [kind.take(*[next(rest) for _ in kind.c_types]) for kind in self.types]


def _result(name: str, *values: Any) -> Any:
    """For pickle, which cannot find the result's class by its name."""
    return _callbacks[name].result(*values)


# ---- Instances ----

class Instance:
    """A Host and its actors, for one thread at a time. The keywords are runtime options, as in
    Instance(device="gpu", heap="2G"). Use it in a `with`, or close it."""

    def __init__(self, **options: Any) -> None:
        self._handle = ctypes.c_void_p()
        self._lock = threading.RLock()
        self._listeners: dict[str, Any] = {}
        self._results: list[Any] = []
        self._exception: Optional[BaseException] = None
        self._is_paused = self._is_running = self._is_listening = False
        self.pending = False  # Whether the last run returned early.
        settings = [os.fsencode(name if value is True else f"{name}={value}")
                    for name, value in options.items() if value is not None and value is not False]
        _check(_functions["create"](ctypes.byref(self._handle),
                                    (ctypes.c_char_p * (len(settings) + 1))(*settings)))
        self._receivers = [self._receiver(message) for message in _callbacks.values()]

    def _call(self, name: str, *args: Any) -> int:
        if not self._lock.acquire(blocking=False):
            raise Refused("another thread is using the instance")
        try:
            if not self._handle:
                raise Refused("the instance is closed")
            status = _functions[name](self._handle, *args)
            if name == "destroy" and status != _REFUSED:
                self._handle = ctypes.c_void_p()
            return _check(status)
        finally:
            self._lock.release()

    def _receive(self, message: _Message, args: tuple[Any, ...]) -> None:
        try:
            values = message.take(args)
            listener = self._listeners.get(message.name)
            if listener:
                self._is_listening = True
                listener(*values)
            else:
                self._results.append(message.result(*values))
        except BaseException as exception:  # C cannot pass it on.
            self._exception = exception
        self._is_listening = False
        if self._exception is not None or self._is_paused:
            _functions["pause"](self._handle)

    def _receiver(self, message: _Message) -> Any:
        # In a cycle, a dropped instance would keep its heap until Python's next collection.
        instance = weakref.proxy(self)

        def receive(_context: Any, *args: Any) -> None:
            instance._receive(message, args)

        receiver = ctypes.CFUNCTYPE(None, *message.c_types)(receive)
        self._call(f"on_{message.name}", receiver, None)
        return receiver

    def _defer_interrupts(self) -> Any:
        """A KeyboardInterrupt as C enters a receiver would be lost, and the result with it.
        Returns the handler to restore, if any."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            return None

        def interrupt(number: int, frame: Any) -> None:
            try:
                handler(number, frame)  # type: ignore[misc, operator]
            except BaseException as exception:
                if self._is_listening:
                    self._is_listening = False
                    raise
                self._exception = exception

        return signal.signal(signal.SIGINT, interrupt)

    def _run_until(self, end: float) -> None:
        while True:
            milliseconds = math.ceil(max(0, min(_TURN_MS, 1000 * (end - time.monotonic()))))
            self.pending = self._call("run_for", milliseconds) == _PENDING
            if (not self.pending or self._is_paused or self._exception is not None
                    or time.monotonic() >= end):
                return

    def run(self, timeout: Optional[float] = None) -> list[Any]:
        """Handles messages until none is left, or for so many seconds. Returns the results that
        had no callback, as named tuples. An exception in a callback, or Ctrl-C, comes out here, and
        the next run goes on from there."""
        if self._is_running:
            raise Refused("the instance is running already")
        self._is_running = True
        handler = self._defer_interrupts()
        try:
            self._run_until(math.inf if timeout is None else time.monotonic() + timeout)
        except (Failed, Exited) as error:
            error.results, self._results = self._results, []
            raise
        finally:
            exception, self._exception = self._exception, None
            self._is_paused = self._is_running = False
            if handler:
                signal.signal(signal.SIGINT, handler)
            if exception is not None:
                raise exception
        results, self._results = self._results, []
        return results

    def pause(self) -> None:
        """Makes the current run, or else the next, return early. Any thread may call it."""
        self._is_paused = True

    def close(self) -> None:
        if self._handle:
            self._call("destroy")

    def __enter__(self) -> "Instance":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("an Instance cannot be copied or pickled")

    def __del__(self, functions: dict[str, Any] = _functions) -> None:
        functions["destroy"](self._handle)


# ---- What the library has ----

def _sender(message: _Message) -> Callable[..., None]:
    def send(self: Instance, /, *values: Any, **named: Any) -> None:
        if named or len(values) != len(message.types):
            values = inspect.signature(send).bind(self, *values, **named).args[1:]
        self._call(f"send_{message.name}", *message.give(values))

    send.__doc__ = f"Queues {message.declaration} for the next run."
    if all(name.isidentifier() for name in message.names):
        setattr(send, "__signature__", inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
             for name in ["self", *message.names]]))
    return send


def _setter(message: _Message) -> Callable[..., Any]:
    def on(self: Instance, callback: Any) -> Any:
        if callback is not None and not callable(callback):
            raise TypeError(f"a callback must be callable, not {type(callback).__name__}")
        self._listeners[message.name] = callback
        return callback

    on.__doc__ = f"Sets the callback for {message.declaration}. It is a decorator too."
    return on


def _publish(name: str, value: Any) -> Any:
    globals()[_free_name(name, {*globals(), *dir(builtins)})] = value
    return value


def _make_type(kind: str, name: str, detail: Any, earlier: list[Any]) -> Any:
    if kind == "scalar":
        return _Scalar(name, numpy.dtype(_SCALARS[name]))
    if kind == "enum":
        items = [(_free_name(item, ["mro"]), value) for item, value in detail]
        members = _publish(name, enum.IntEnum(name, items))
        return _Scalar(name, numpy.dtype("i4"), {int(member): member for member in members})
    if kind == "struct":
        fields = [(field, earlier[index].dtype) for field, index in detail]
        return _Array(name, _publish(name, numpy.dtype(fields, align=True)), True)
    element = earlier[detail[0]]
    if kind == "fixed":
        shape = (detail[1], *element.dtype.shape)
        return _Array(name, numpy.dtype((element.dtype.base, shape)), True)
    if kind == "string":
        return _String()
    return _Strings(name) if isinstance(element, _String) else _Array(name, element.dtype, False)


def _load(file: bytes, prefix: str, fingerprint: int, types: list[Any],
          messages: list[Any]) -> None:
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), os.fsdecode(file))
    library, pointer = ctypes.CDLL(path), ctypes.c_void_p

    def bind(name: str, *params: Any, result: Any = ctypes.c_int) -> Any:
        _functions[name] = ctypes.CFUNCTYPE(result, *params)((f"{prefix}_{name}", library))
        return _functions[name]

    if bind("fingerprint", result=ctypes.c_uint64)() != fingerprint:
        raise ImportError(f"{path} has other messages than {__file__}; build both again")
    bind("create", pointer, pointer)
    bind("destroy", pointer)
    bind("run_for", pointer, ctypes.c_uint32)
    bind("pause", pointer, result=None)
    bind("error", result=ctypes.c_char_p)
    made: list[Any] = []
    for kind, name, detail in types:
        made.append(_make_type(kind, name, detail, made))
    for verb, name, params in messages:
        message = _Message(name, [(param, made[index]) for param, index in params])
        if verb == "on":
            _callbacks[name] = message
        bind(f"{verb}_{name}", *([pointer] * 3 if verb == "on" else message.c_types))
        method = _setter(message) if verb == "on" else _sender(message)
        method.__name__ = method.__qualname__ = f"{verb}_{name}"
        setattr(Instance, method.__name__, method)
