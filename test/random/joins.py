"""Draws joins: their sides, their bodies and arguments for them, and models their queues."""
from collections import deque
from typing import NamedTuple

import expressions as e
import statements as s
import values as v
from declared_types import sample, sample_function, sample_text, size_of
from model import (Actor, Expr, Routine, Stmt, Variable, apply, braced, place_of, read, sequence,
                   signature, simple)

# An argument whose identity shows: it signs what it is credited, and passes that on.
WITNESS = ("Actor Witness { ulong mark; Witness(ulong mark) { this.mark = mark; }"
           " credit(ulong amount) { host.credit(mix(mark, amount)); }"
           " lower(long amount) { host.lower(amount); } }")
SIGN = Routine("credit", s.CREDIT.params, run=lambda frame: frame.machine.send(
    s.CREDIT, frame.machine.host, [v.mix(frame.fields["mark"], frame.locals["amount"])]))


class Side(NamedTuple):
    message: Routine
    count: int  # The N of <N>, or 0.

    @property
    def takes(self):
        return self.count or 1


class Join(NamedTuple):
    sides: list
    body: Routine  # Its parameters are those of all sides, as it sees them.

    @property
    def head(self):
        return " & ".join(signature(side.message) + f"<{side.count}>" * bool(side.count)
                          for side in self.sides)

    def seen(self, side):
        """The body's parameters that come from a side."""
        names = [param.name for param in side.message.params]
        return [param for param in self.body.params if param.name in names]


def join_of(class_name, sides):
    params = [Variable(p.name, v.fixed_of(p.type, side.count), is_writable=False)
              if side.count else p for side in sides for p in side.message.params]
    name = f"{class_name}.{' & '.join(side.message.name for side in sides)}"
    join = Join(sides, Routine(name, params))
    for side in sides:
        side.message.run = lambda frame, side=side: arrive(frame, join, side)
    return join


def arrive(frame, join, own):
    machine, name, values = frame.machine, join.body.name, []
    queues = frame.fields.setdefault(name, {side.message.name: deque() for side in join.sides})
    queues[own.message.name].append(list(frame.locals.values()))
    machine.waiting[name] += bool(own.message.params)
    if any(len(queues[side.message.name]) < side.takes for side in join.sides):
        return
    for side in join.sides:
        oldest = [queues[side.message.name].popleft() for _ in range(side.takes)]
        values += zip(*oldest) if side.count else oldest[0]
        machine.waiting[name] -= side.takes * bool(side.message.params)
    machine.call(join.body, frame.actor, values)


# ---- Sides ----

def draw_wide_types(g):
    """Adds types of more than 24 bytes, with references and without."""
    numbers = v.const_of(g.choice(v.NUMBERS))
    members = [v.LONG, v.DOUBLE, v.STRING, numbers, v.ACTOR, g.scalar_type()]
    record = v.Type("struct", g.name("S"), members=tuple(g.sample(members, len(members))))
    plain = g.sample([(v.BYTE, 25), (v.INT, 7), (v.LONG, 4), (v.DOUBLE, 5), (v.INT, 16),
                      (v.ULONG, 40)], 2)
    arrays = [v.fixed_of(*shape) for shape in
              [*plain, g.choice([(v.STRING, 4), (v.ACTOR, 8), (record, 2)])]]
    g.wide = [record, *arrays]
    g.elements += [numbers, *g.wide]
    return [f"struct {record} {{ {' '.join(f'{m} m{i};' for i, m in enumerate(record.members))} }}",
            *(line for t in [numbers, *arrays] for line in sample_function(g, t)), WITNESS]


def draw_side_types(g, count):
    small = [t for t in g.elements if t.kind == "const"] + [v.STRING, v.ACTOR]
    other = g.element_type if count else g.message_type
    types = g.weighted({
        lambda: []: 2,
        lambda: [g.scalar_type() for _ in range(g.randint(1, 2))]: 3,
        lambda: [g.choice(small)]: 1.5,
        lambda: [v.LONG, v.ULONG, v.DOUBLE] + [v.BYTE] * g.chance(0.5): 1,  # 24 bytes, or 25.
        lambda: [v.LONG, v.DOUBLE, *g.choices(small, k=3)]: 2,
        lambda: [g.choice(g.wide)] + [other() for _ in range(g.randint(0, 2))]: 6})()
    return g.sample(types, len(types))


def side_of(g, types, count):
    return Side(Routine(g.name("side"), [Variable(g.name("p"), t) for t in types]), count)


def draw_join(g, class_name):
    width, sides = g.weighted({1: 2, 2: 5, 3: 2}), []
    are_alike = g.chance(0.4)
    for _ in range(width):
        if not sides or not are_alike:
            count = g.choice([1, 2, 2, 3, 10]) if width == 1 or g.chance(0.3) else 0
            types = draw_side_types(g, count)
        sides.append(side_of(g, types, count))
    return join_of(class_name, sides)


def bulk_of(join):
    """About what one run costs for its arguments, in statements."""
    return 4 + sum(side.takes * (3 + sum(size_of(p.type) for p in side.message.params) // 4)
                   for side in join.sides)


# ---- Arguments ----

def witness(g, mark):
    def run(frame):
        actor = Actor({SIGN.name: SIGN})
        actor.fields["mark"] = mark.run(frame)
        return actor
    return Expr(v.ACTOR, f"((Actor){g.placed(f'new Witness({mark.text})')})", run)


def fresh(g, t, source):
    """A value that varies with a ulong. What it refers to is new, so only its holder keeps that."""
    count = g.randrange(44)
    bits = apply(v.ULONG, f"({{}} >> {count})", lambda h: h >> count, source)
    if t in v.NUMBERS:
        return e.cast(t, bits)
    if t == v.ACTOR and g.chance(0.8):
        return witness(g, bits)
    if t.kind == "struct":
        return apply(t, f"{t}({', '.join(['{}'] * len(t.members))})", lambda *parts: parts,
                     *(fresh(g, member, source) for member in t.members))
    limit = 12 if t.kind == "map" else 1000
    made = Expr(t, f"({sample_text(g, t, f'(int)({bits.text} % {limit})')})",
                lambda frame: sample(frame.machine, t, bits.run(frame) % limit))
    return apply(t, "({0} + {0})", lambda text: text * 2, made) if t == v.STRING else made


def send_to(g, receiver, side, is_later=False):
    """Stirs the digest, and sends arguments that depend on it, so that no two sets are the same."""
    h = read(g.body.digest)
    with g.scope(has_effects=False):
        args = [fresh(g, p.type, h) if g.chance(0.85) else e.assignable(g, p.type, 1)
                for p in side.message.params]
    if g.chance(0.15):
        receiver = apply(v.ACTOR, "((Actor){})", lambda actor: actor, receiver)
    return sequence([s.observation(g, e.number(1)),
                     s.sending(receiver, side.message, args, is_later)])


def times(g, count, body):
    i = g.name("i")
    return Stmt(braced(f"for (int {i} = 0; {i} < {count}; {i}++)", body),
                s.repeat(i, lambda frame: range(count), body))


def burst(g, receiver, side, count, is_later=False):
    if count <= 3 and g.chance(0.7):
        return sequence([send_to(g, receiver, side, is_later) for _ in range(count)])
    return times(g, count, send_to(g, receiver, side, is_later))


def wave(g, receiver, join):
    """Fills one side after another, with enough for a few runs."""
    runs = g.randint(1, 3)
    g.body.charge(runs * join.body.cost)
    return [burst(g, receiver, side, runs * side.takes)
            for side in g.sample(join.sides, len(join.sides))]


# ---- Bodies ----

def inspection(g, variables):
    """Observes all of each variable, and credits an actor that it holds."""
    steps = []
    for x in variables:
        steps.append(s.observation(g, read(x)))
        if e.holds(x.type, v.ACTOR):
            actor = e.value_at(e.descend(g, place_of(x), v.ACTOR))
            steps.append(s.unless_null(actor, s.credit_to(actor, read(g.body.digest))))
    return sequence([step for step in steps if g.keeps()])


def spin(g):
    """A loop that is long enough to be suspended."""
    trips, h = g.choice([300, 3000]), place_of(g.body.digest)

    def run(frame):
        get, put = h.locate(frame)
        frame.machine.spend(trips // 10)
        value = get()
        for i in range(trips):
            value = v.mix(value, i)
        put(value)
    return simple(f"for (int i = 0; i < {trips}; i++) h = mix(h, (ulong)i);", run)


def now_and_then(g, period, statement):
    if period <= 1:
        return statement
    return s.guarded(apply(v.BOOL, f"({{}} >> 20) % {period} == 0",
                           lambda h: (h >> 20) % period == 0, read(g.body.digest)), statement)


def draw_body(g, join, extras=()):
    """Draws the body that g.body is set up for. The arguments must outlast all that it does."""
    with g.scope():
        first = inspection(g, join.body.params)
        middle = [*extras, s.statements(g, g.choice([0, 0, 2, 5]), 2)]
        g.shuffle(middle)
        again = inspection(g, [param for param in join.body.params if g.chance(0.5)])
        body = sequence([first, *(part for part in middle if g.keeps()), again, s.finish(g)])
    join.body.run = body.run
    join.body.cost += bulk_of(join)
    for side in join.sides:
        side.message.cost = join.body.cost
    return braced(join.head, body)
