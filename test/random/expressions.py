"""Draws expressions of a wanted type. A maker returns None if the scope lacks what it needs.

Guards keep divisors from zero and indices in range. An operand has effects only where the language
fixes their order.
"""
import math
import operator

import values as v
from model import Actor, Expr, Place, Unfit, apply, choice, constant, place_of, read

WORDS = ["", "a", "b,a", " Mixed Case\t", "one,two,,three", "日本語", "a b  c", "é,Z", "aaab"]
REALS = [0.0, 1.0, 0.5, 2.5, 0.1, 3.0, 1e-5, 1e10, 4294967296.0, 1e19, 1e30, 1e-40, 16777217.0]


def expression(g, t, depth=3):
    if depth <= 0 or g.chance(0.12):
        return g.first_of({variable: 8, part: 3, any_number: 3, literal: 1.5}, t, 0)
    makers = {variable: 2, part: 3, element: 3, conditional: 1, call: 4, **MAKERS.get(t.kind, {})}
    return g.first_of(makers, t, depth - 1)


def pure(g, t, depth=2):
    with g.scope(has_effects=False):
        return expression(g, t, depth)


def cast(t, operand):
    return apply(t, f"(({t}){{}})", lambda x: v.convert(t, x), operand)


def bare_literal(g, t):
    """It takes its type from where it stands."""
    if t.kind == "real":
        value = v.rounded(t, g.choice(REALS) * g.choice([1, 1, -1]))
        return constant(t, f"({value!r})" if math.copysign(1, value) < 0 else repr(value), value)
    least, most = v.limits(t)
    value = g.choice([g.randint(0, 9), g.randint(0, 9), v.wrap(t, g.randint(-70, 70)), least, most,
                      g.randint(least, most), v.wrap(t, 1 << g.randrange(t.bits))])
    text = f"({value})" if value < 0 else hex(value) if g.chance(0.2) else str(value)
    return constant(t, f"'{chr(value)}'" if 97 <= value <= 122 else text, value)


def assignable(g, t, depth=3):
    """An expression that converts to t with no cast."""
    if t not in v.NARROWER or g.chance(0.65):
        return expression(g, t, depth)
    if g.chance(0.4) or not v.NARROWER[t]:
        return bare_literal(g, t)
    return apply(t, "{}", lambda x: v.convert(t, x), expression(g, g.choice(v.NARROWER[t]), depth))


def condition(g, depth=2):
    t = g.weighted({v.BOOL: 12, v.INT: 1, v.ULONG: 1, v.ACTOR: 1})
    return expression(g, t, depth)


def below(g, bound):
    """An index, of any integer type, below a positive expression."""
    t = g.choice([v.UINT, v.ULONG])
    index = apply(t, "({} % {})", operator.mod, cast(t, pure(g, g.choice(v.INTEGERS), 1)),
                  cast(t, bound))
    return cast(g.choice([v.INT, v.LONG]), index) if g.chance(0.5) else index


def number(value):
    return constant(v.INT, str(value), value)


def length(operand):
    return apply(v.INT, "{}.length", len, operand)


def is_filled(operand):
    return apply(v.BOOL, "{} > 0", bool, length(operand))


# ---- Variables and their parts ----

def variable(g, t, depth):
    found = g.variable(lambda candidate: candidate.type == t)
    return found and read(found)


def any_number(g, t, depth):
    found = g.variable(lambda candidate: candidate.type in v.NUMBERS)
    if t not in v.NUMBERS or not g.body.digest:
        return None
    if found and g.chance(0.5):
        return cast(t, read(found))
    count = g.choice([0, 40, 57, 61])
    return cast(t, apply(t, f"({{}} >> {count})", lambda h: h >> count, read(g.body.digest)))


def holds(whole, t):
    parts = [whole.element] if whole.kind == "fixed" else whole.members
    return whole == t or any(holds(inner, t) for inner in parts)


def step_into(g, whole, t):
    """A member or an element of a struct or fixed array, on the way to a part of type t."""
    if whole.type.kind == "struct":
        at = g.choice([i for i, member in enumerate(whole.type.members) if holds(member, t)])
        inner, index, text = whole.type.members[at], number(at), f".m{at}"
    else:
        count = whole.type.count
        index = number(g.randrange(count)) if g.chance(0.6) else below(g, number(count))
        inner, text = whole.type.element, f"[{index.text}]"

    def locate(frame):
        get, put = whole.locate(frame)
        at = index.run(frame)
        return lambda: get()[at], lambda value: put(get()[:at] + (value,) + get()[at + 1:])
    return Place(inner, whole.text + text, locate, whole.root)


def descend(g, whole, t):
    while whole.type != t:
        whole = step_into(g, whole, t)
    return whole


def place(g, t, unwanted=()):
    found = g.variable(lambda candidate: candidate.is_writable and holds(candidate.type, t)
                       and candidate.name not in unwanted)
    return found and descend(g, place_of(found), t)


def value_at(where):
    return Expr(where.type, where.text, lambda frame: where.locate(frame)[0]())


def part(g, t, depth):
    found = g.variable(lambda candidate: candidate.type != t and holds(candidate.type, t))
    return found and value_at(descend(g, place_of(found), t))


def element_place(g, array):
    """Of an array variable that is not empty. The bounds are checked at the moment of access."""
    whole = read(array)
    index = below(g, length(whole))

    def locate(frame):
        items, at = whole.run(frame), index.run(frame)

        def checked():
            if at >= len(items):
                raise Unfit("the array shrank")
            return items
        return lambda: checked()[at], lambda value: checked().__setitem__(at, value)
    return Place(array.type.element or v.BYTE, f"{array.name}[{index.text}]", locate, array.name)


def element(g, t, depth):
    found = g.variable(lambda x: x.type.kind in ("array", "const", "map", "string")
                       and holds(x.type.element or v.BYTE, t))
    if not found or (found.type.kind == "map" and found.type.element != t):
        return None
    whole = read(found)
    if found.type.kind != "map":
        return choice(t, is_filled(whole), value_at(descend(g, element_place(g, found), t)),
                      expression(g, t, 0))
    key, fallback = pure(g, found.type.key, 1), pure(g, t, 0)
    if g.chance(0.5):
        return apply(t, "{}.get({}, {})", dict.get, whole, key, fallback)
    return choice(t, apply(v.BOOL, "{}.has({})", operator.contains, whole, key),
                  apply(t, "{}[{}]", operator.getitem, whole, key), fallback)


# ---- Any type ----

def literal(g, t, depth):
    if t.kind in ("integer", "real"):
        return cast(t, bare_literal(g, t))
    if t.kind == "bool":
        value = g.chance(0.5)
        return constant(t, str(value).lower(), value)
    if t.kind == "string":
        word = g.choice(WORDS)
        return constant(t, '"' + word.replace("\t", "\\t") + '"', word.encode())
    if t.kind == "enum":
        index = g.randrange(t.count)
        return constant(t, f"{t}.N{index}", index)
    if t.kind in ("actor", "child"):
        return reference(g, t)
    if t.kind == "struct":
        return record(g, t, depth)
    if t.kind == "array" and t.element.kind == "child":
        return new_array(g, t, depth)
    sample, n = g.samples[t], g.randrange(12)
    return Expr(t, f"{sample.name}({n})", lambda frame: sample.run(frame, n))


def reference(g, t):
    if t.kind == "child" or g.chance(0.2):
        return constant(t, f"(({t})null)", None)
    child = g.variable(lambda candidate: candidate.type.kind == "child")
    if child and g.chance(0.5):
        return apply(t, "((Actor){})", lambda actor: actor, read(child))
    if g.body.owner and g.chance(0.7):
        return Expr(t, "((Actor)this)", lambda frame: frame.actor)
    return Expr(t, "((Actor)host)", lambda frame: frame.machine.host)


def record(g, t, depth):
    return apply(t, f"{t}({', '.join(['{}'] * len(t.members))})", lambda *parts: parts,
                 *(assignable(g, member, depth - 1) for member in t.members))


def conditional(g, t, depth):
    return choice(t, condition(g, depth), expression(g, t, depth), expression(g, t, depth))


def arguments(g, params, depth):
    are_scalars = all(param.type.kind in ("bool", "integer", "real") for param in params)
    with g.scope(has_effects=g.body.has_effects and are_scalars):
        return [assignable(g, param.type, depth) for param in params]


def argument_for(g, routine, param, taken, depth):
    if param.name in routine.refs:
        where = place_of(g.body.digest) if param.name == "h" else place(g, param.type, taken)
        taken.append(where and where.root)
        return where
    array = g.variable(lambda x: x.type.kind == "array" and param.type.kind == "const"
                       and x.type.element == param.type.element)
    if array and g.chance(0.5):
        return apply(param.type, "{}", tuple, read(array))
    return arguments(g, [param], depth)[0]


def call_of(g, routine, depth, countdown=None):
    taken = ["h"]
    is_plain = all(param.type.kind == "integer" and param.name not in routine.refs
                   for param in routine.params)
    with g.scope(has_effects=g.body.has_effects and is_plain):
        args = [argument_for(g, routine, param, taken, depth) for param in routine.params]
    if None in args:
        return None
    if routine.is_recursive:
        args[0] = countdown or number(g.randint(0, 3))
    g.body.charge(0 if countdown else routine.cost)

    def run(frame):
        values, setters = [], []
        for param, arg in zip(routine.params, args):
            if isinstance(arg, Place):
                get, put = arg.locate(frame)
                setters.append((param.name, put))
            values.append(get() if isinstance(arg, Place) else arg.run(frame))
        callee = frame.machine.call(routine, frame.actor, values)
        for name, put in setters:
            put(callee.locals[name])
        return callee.result
    texts = [("ref " if isinstance(arg, Place) else "") + arg.text for arg in args]
    return Expr(routine.result, f"{routine.name}({', '.join(texts)})", run)


def callable_routines(g):
    body = g.body
    may_act = body.has_effects and not body.routine.is_pure
    return [routine for routine in g.functions + (body.owner.helpers if body.owner else [])
            if (routine.is_pure or may_act) and body.affords(routine.cost)]


def call(g, t, depth):
    found = [routine for routine in callable_routines(g) if routine.result == t]
    return call_of(g, g.choice(found), depth) if found else None


def creation(g, t, depth):
    constructor = g.class_of(t).constructor
    if not g.body.has_effects or g.body.routine.is_pure or not g.body.affords(constructor.cost):
        return None
    g.body.charge(constructor.cost)
    return new(g, t, constructor, arguments(g, constructor.params, depth))


def new(g, t, constructor=None, args=()):
    def run(frame):
        actor = Actor()
        if constructor:
            frame.machine.send(constructor, actor, [arg.run(frame) for arg in args])
        return actor
    return Expr(t, g.placed(f"new {t}({', '.join(arg.text for arg in args)})"), run)


def downcast(g, t, depth):
    child = variable(g, t, 0)
    return child and choice(t, apply(v.BOOL, "{} != null", bool, child),
                            apply(t, f"({t})(Actor){{}}", lambda actor: actor, child), child)


# ---- Numbers ----

def operand_pair(g, t, depth):
    """Two operands that an operator brings to t."""
    left, right = g.choice(v.MIXED[t]) if v.MIXED[t] and g.chance(0.3) else (t, t)
    if g.chance(0.5):
        left, right = right, left
    first = expression(g, left, depth)
    second = bare_literal(g, t) if left == t and g.chance(0.3) else expression(g, right, depth)
    if {left, right} != {v.INT, v.UINT}:
        return first, second
    return tuple(apply(v.INT, "variable({})", lambda value: value, operand)
                 if operand.type == v.INT else operand for operand in (first, second))


def nonzero(operand):
    if operand.type.kind == "real":
        return operand
    return apply(operand.type, "({} | 1)", lambda x: x | 1, cast(operand.type, operand))


def binary(g, t, depth):
    if t == v.BYTE:
        return None
    op = g.choice(list(v.REAL_OPERATORS if t.kind == "real" else v.INTEGER_OPERATORS))
    left, right = operand_pair(g, t, depth)
    if op in "/%" and t.kind == "integer":
        right = nonzero(right)
    elif op in "&|^" and {left.type, right.type} == {v.INT, v.UINT}:
        left = cast(t, left)
    elif op.isalpha():
        left = cast(t, left)
    pattern = f"{op}({{}}, {{}})" if op.isalpha() else f"({{}} {op} {{}})"
    return apply(t, pattern, v.arithmetic(t, op), left, right)


def shifted(g, t, depth):
    if t == v.BYTE:
        return None
    op = g.choice(["<<", ">>", ">>>", "rotl"])
    operand = expression(g, t, depth)
    count = (number(g.randrange(t.bits)) if g.chance(0.5)
             else expression(g, v.INT if op == "rotl" else g.choice(v.INTEGERS), depth))
    return apply(t, "rotl({}, {})" if op == "rotl" else f"({{}} {op} {{}})",
                 lambda x, n: v.shift(t, op, x, n), operand, count)


def unary(g, t, depth):
    if t == v.BYTE:
        return None
    operand = expression(g, t, depth)
    if t.kind == "real":
        name, function = g.choice([("-", operator.neg), *v.REAL_FUNCTIONS.items()])
    else:
        name, function = g.choice([("-", operator.neg), ("~", operator.invert), ("abs", abs)])
    return cast(t, apply(t, f"({name}({{}}))", lambda x: v.convert(t, function(x)), operand))


def converted(g, t, depth):
    return cast(t, expression(g, g.choice(v.NUMBERS), depth))


def bit_count(g, t, depth):
    name, operand = g.choice(list(v.BIT_COUNTS)), expression(g, g.choice(v.INTEGERS[1:]), depth)
    bits = operand.type.bits
    return cast(t, apply(t, name + "({})",
                         lambda x: v.BIT_COUNTS[name](bits, x & (1 << bits) - 1), operand))


def measure(g, t, depth):
    found = g.variable(lambda x: x.type.kind in ("array", "const", "map", "fixed", "string"))
    if found and g.chance(0.6):
        return cast(t, length(read(found)))
    text = expression(g, v.STRING, depth)
    return cast(t, g.choice([
        lambda: apply(t, "{}.find({})", bytes.find, text, expression(g, v.STRING, 0)),
        lambda: apply(t, '{}.split(",").length', lambda s: len(s.split(b",")), text),
        lambda: apply(t, "{}.split().length", lambda s: len(s.split()), text)])())


def random_number(g, t, depth):
    args = expression(g, v.ULONG, 0), expression(g, v.ULONG, depth)
    if t.kind == "integer":
        return cast(t, apply(t, "randomBits({}, {})", v.philox, *args))
    return cast(t, apply(t, "randomDouble({}, {})",
                         lambda seed, i: (v.philox(seed, i) >> 11) / 2**53, *args))


def through_host(g, t, depth):
    if not g.body.is_host:
        return None
    if g.chance(0.5):
        return cast(t, apply(t, "strlen({})", len, expression(g, v.STRING, depth)))
    return cast(t, apply(t, 'format("%d", {}).toLong()', int, expression(g, v.LONG, depth)))


# ---- Assignments ----

def assignment_to(g, where, depth):
    """Plain or compound, without its parentheses."""
    t = where.type
    is_number = t.kind in ("integer", "real")
    if not is_number or g.chance(0.4):
        op, right, combine = "", assignable(g, t, depth), None
    elif t.kind == "integer" and g.chance(0.15):
        op, right = g.choice(["<<", ">>", ">>>"]), expression(g, v.INT, depth)

        def combine(a, b):
            return v.shift(v.INT if t == v.BYTE else t, op, a, b)
    else:
        wide = g.choice([wider for wider in v.NUMBERS[1:] if t in v.NARROWER[wider]
                         and (t != v.BYTE or wider.is_signed)] + [t] * 6 * (t != v.BYTE))
        op = g.choice("+-*/%" + "+-&|^" * (wide.kind == "integer"))
        right, combine = expression(g, wide, depth), v.arithmetic(wide, op)
        right = nonzero(right) if op in "/%" else right

    def run(frame):
        get, put = where.locate(frame)
        value = v.convert(t, combine(get(), right.run(frame))) if combine else right.run(frame)
        put(value)
        return value
    return Expr(t, f"{where.text} {op}= {right.text}", run)


def assignment(g, t, depth):
    where = g.body.has_effects and place(g, t)
    if not where:
        return None
    inner = assignment_to(g, where, depth)
    return inner._replace(text=f"({inner.text})")


def increment(g, t, depth):
    where = g.body.has_effects and place(g, t)
    if not where:
        return None
    op, is_postfix = g.choice(["++", "--"]), g.chance(0.5)

    def run(frame):
        get, put = where.locate(frame)
        old = get()
        put(v.wrap(t, old + (1 if op == "++" else -1)))
        return old if is_postfix else get()
    return Expr(t, f"({where.text}{op})" if is_postfix else f"({op}{where.text})", run)


# ---- Other types ----

def comparison(g, t, depth):
    op = g.choice(list(v.COMPARISONS))
    compare = v.COMPARISONS[op]
    if g.chance(0.75):
        common = g.choice(v.NUMBERS[1:])
        return apply(t, f"({{}} {op} {{}})",
                     lambda a, b: compare(v.convert(common, a), v.convert(common, b)),
                     *operand_pair(g, common, depth))
    others = [v.BOOL, v.ACTOR] + [e for e in g.elements if e.kind == "enum"]
    other = g.choice([v.STRING] + others * ("<" not in op and ">" not in op))
    return apply(t, f"({{}} {op} {{}})", compare, expression(g, other, depth),
                 expression(g, other, depth))


def logical(g, t, depth):
    left, op = expression(g, t, depth), g.choice(["&&", "||", "!"])
    if op == "!":
        return apply(t, "(!{})", operator.not_, left)
    right = expression(g, t, depth)
    return Expr(t, f"({left.text} {op} {right.text})",
                lambda frame: right.run(frame) if left.run(frame) == (op == "&&") else op == "||")


def affix(g, t, depth):
    name, test = g.choice([("startsWith", bytes.startswith), ("endsWith", bytes.endswith)])
    return apply(t, f"{{}}.{name}({{}})", test, expression(g, v.STRING, depth),
                 expression(g, v.STRING, 0))


def same_hash(g, t, depth):
    text = pure(g, v.STRING, depth)
    return apply(t, '(hash({0}) == hash(("x" + {0}).slice(1, {0}.length + 1)))', lambda s: True,
                 text)


def text_operation(g, t, depth):
    text = expression(g, t, depth)
    if g.chance(0.5):
        return apply(t, "clip({} + {})", lambda a, b: (a + b)[:48], text, expression(g, t, depth))
    name, function = g.choice([("trim", bytes.strip), ("lower", bytes.lower),
                               ("upper", bytes.upper)])
    return apply(t, f"{{}}.{name}()", function, text)


def sliced(g, t, depth):
    whole = variable(g, t, 0)
    if not whole:
        return None
    start = g.randint(0, 3)
    end = start + g.choice([0, 1, 2, 5, 100])
    return apply(t, f"{{0}}.slice(min({start}, {{0}}.length), min({end}, {{0}}.length))",
                 lambda items: items[start:end], whole)


def frozen(g, t, depth):
    array = g.variable(lambda x: x.type.kind == "array" and x.type.element == t.element)
    return array and apply(t, "freeze({})", tuple, read(array))


def new_array(g, t, depth):
    if t.element.kind in ("fixed", "const"):
        return None
    size = cast(v.INT, below(g, number(g.choice([3, 9, 70]))))
    return apply(t, f"(new {t.element}[{{}}])", lambda n: [v.zero(t.element)] * n, size)


NUMBER_MAKERS = {binary: 12, unary: 2, converted: 3, assignment: 1, random_number: 0.15,
                 literal: 1}
MAKERS = {
    "integer": {**NUMBER_MAKERS, shifted: 3, bit_count: 1, measure: 2, increment: 1.5,
                through_host: 0.3},
    "real": NUMBER_MAKERS,
    "bool": {comparison: 14, logical: 6, affix: 1, same_hash: 0.2},
    "string": {text_operation: 6, sliced: 2, literal: 2},
    "struct": {record: 5, assignment: 0.5},
    "fixed": {literal: 2},
    "const": {frozen: 8, sliced: 3, literal: 2},
    "array": {new_array: 2, sliced: 3, literal: 3},
    "map": {literal: 3},
    "enum": {literal: 3},
    "actor": {literal: 6},
    "child": {creation: 30, downcast: 1, literal: 0.5},
}
