"""ActGPU's types, and its arithmetic on Python values.

A string is bytes. A struct, a fixed array and a const array are tuples, a growable array is a list
and a Map is a dict, so Python aliases exactly what ActGPU does.
"""
import math
import operator
import struct
from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class Type:
    # bool, integer, real, string, enum, struct, fixed, array, const, map; actor for any actor, and
    # child for an actor of a known class that the running one made.
    kind: str
    name: str
    bits: int = 0
    is_signed: bool = False
    element: Optional["Type"] = None
    key: Optional["Type"] = None
    count: int = 0  # Of a fixed array's elements or an enum's names.
    members: tuple = ()

    def __str__(self):
        return self.name


BOOL, STRING, ACTOR = Type("bool", "bool"), Type("string", "string"), Type("actor", "Actor")
BYTE, UINT, ULONG = (Type("integer", name, bits) for name, bits in
                     [("byte", 8), ("uint", 32), ("ulong", 64)])
INT, LONG = Type("integer", "int", 32, True), Type("integer", "long", 64, True)
FLOAT, DOUBLE = Type("real", "float", 32), Type("real", "double", 64)
INTEGERS = [BYTE, INT, UINT, LONG, ULONG]
NUMBERS = INTEGERS + [FLOAT, DOUBLE]

# The types that widen to each, and the pairs of operands that an operator brings to it.
NARROWER = {BYTE: [], INT: [BYTE], UINT: [BYTE], LONG: [BYTE, INT, UINT], ULONG: [BYTE, UINT],
            FLOAT: INTEGERS, DOUBLE: INTEGERS + [FLOAT]}
MIXED = {INT: [(BYTE, INT), (BYTE, BYTE)], UINT: [],
         LONG: [(INT, LONG), (UINT, LONG), (INT, UINT)], ULONG: [(UINT, ULONG)],
         FLOAT: [(INT, FLOAT), (LONG, FLOAT)],
         DOUBLE: [(FLOAT, DOUBLE), (INT, DOUBLE), (ULONG, DOUBLE)]}


def with_size(element, size):
    """As in C, the outermost size comes first."""
    base, bracket, rest = element.name.partition("[")
    return f"{base}[{size}]{bracket}{rest}"


def fixed_of(element, count):
    name = f"({element})[{count}]" if element.kind == "const" else with_size(element, count)
    return Type("fixed", name, element=element, count=count)


def array_of(element):
    name = f"({element})[]" if element.kind == "const" else with_size(element, "")
    return Type("array", name, element=element)


def const_of(element):
    return Type("const", "const " + with_size(element, "").removeprefix("const "), element=element)


def map_of(key, value):
    return Type("map", f"Map<{key}, {value}>", element=value, key=key)


def zero(t):
    if t.kind == "struct":
        return tuple(map(zero, t.members))
    if t.kind == "fixed":
        return (zero(t.element),) * t.count
    return {"bool": False, "integer": 0, "enum": 0, "real": 0.0, "string": b"", "const": (),
            "array": [], "map": {}}.get(t.kind)


def limits(t):
    return (-1 << t.bits - 1, (1 << t.bits - 1) - 1) if t.is_signed else (0, (1 << t.bits) - 1)


def wrap(t, value):
    value &= (1 << t.bits) - 1
    return value - (1 << t.bits) if t.is_signed and value >> t.bits - 1 else value


def rounded(t, value):
    if t.bits == 64:
        return float(value)
    if isinstance(value, int) and abs(value) >> 53:
        # Keeps a sticky bit, so that the way through a double does not round twice.
        value = math.copysign((abs(value) >> 12 | bool(abs(value) & 4095)) << 12, value)
    try:
        return struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)


def convert(t, value):
    if t.kind == "real":
        return rounded(t, value)
    if not isinstance(value, float):
        return wrap(t, value)
    least, most = limits(t)
    return 0 if math.isnan(value) else int(min(max(value, least), most))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def real_quotient(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def real_remainder(a, b):
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def real_extreme(choose):
    return lambda a, b: (b if math.isnan(a) else a if math.isnan(b)
                         else choose(a, b, key=lambda x: (x, math.copysign(1, x))))


def to_whole(method):
    return lambda x: math.copysign(method(x), x) if math.isfinite(x) else x


INTEGER_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient,
                     "%": lambda a, b: a - quotient(a, b) * b, "&": operator.and_,
                     "|": operator.or_, "^": operator.xor, "min": min, "max": max}
REAL_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": real_quotient,
                  "%": real_remainder, "min": real_extreme(min), "max": real_extreme(max)}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "===": operator.eq, "!==": operator.ne,
               "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Only those that IEEE 754 defines exactly. test/math covers the rest.
REAL_FUNCTIONS = {"abs": abs, "fabs": abs, "floor": to_whole(math.floor),
                  "ceil": to_whole(math.ceil), "trunc": to_whole(math.trunc),
                  "rint": to_whole(round), "sqrt": lambda x: math.nan if x < 0 else math.sqrt(x)}
BIT_COUNTS = {"popcount": lambda bits, x: bin(x).count("1"),
              "clz": lambda bits, x: bits - x.bit_length(),
              "ctz": lambda bits, x: (x & -x).bit_length() - 1 if x else bits}


def arithmetic(t, op):
    """The operator, on operands of any types that widen to t."""
    if t.kind == "real":
        real = REAL_OPERATORS[op]
        return lambda a, b: rounded(t, real(rounded(t, a), rounded(t, b)))
    whole = INTEGER_OPERATORS[op]
    return lambda a, b: wrap(t, whole(a, b))


def shift(t, op, value, count):
    count &= t.bits - 1
    bits = value & (1 << t.bits) - 1
    return wrap(t, {"<<": value << count, ">>": value >> count, ">>>": bits >> count,
                    "rotl": bits << count | bits >> t.bits - count}[op])


def philox(seed, counter):
    """The first two words of Philox4x32-10, low word first."""
    keys, words = [seed & 0xffffffff, seed >> 32], [counter & 0xffffffff, counter >> 32, 0, 0]
    for _ in range(10):
        first, second = 0xd2511f53 * words[0], 0xcd9e8d57 * words[2]
        words = [second >> 32 ^ words[1] ^ keys[0], second & 0xffffffff,
                 first >> 32 ^ words[3] ^ keys[1], first & 0xffffffff]
        keys = [keys[0] + 0x9e3779b9 & 0xffffffff, keys[1] + 0xbb67ae85 & 0xffffffff]
    return words[1] << 32 | words[0]


def mix(h, value):
    bits = (h ^ value) & 0xffffffffffffffff
    return ((bits << 23 | bits >> 41) * 1000003 + 1) & 0xffffffffffffffff


def mix_double(h, value):
    if math.isnan(value):
        return mix(h, 7)
    if value == 0 or math.isinf(value):
        return mix(h, int(math.copysign(3 if value else 2, value)))
    fraction, exponent = math.frexp(value)
    return mix(mix(h, exponent - 1), int(math.ldexp(fraction, 53)))


def digest(t, h, value):
    """Mixes all of a value into h, as the functions from Types.digest_functions() do."""
    if t.kind == "real":
        return mix_double(h, value)
    if t.kind in ("actor", "child"):
        return mix(h, value is None)
    if t.kind in ("bool", "integer", "enum"):
        return mix(h, value)
    if t.kind == "struct":
        for member, part in zip(t.members, value):
            h = digest(member, h, part)
        return h
    for part in value:
        if t.kind == "map":
            h, part = digest(t.key, h, part), value[part]
        h = digest(t.element or BYTE, h, part)
    return mix(h, len(value))
