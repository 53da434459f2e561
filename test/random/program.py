"""Draws a whole program, and runs it on the model to learn what it must print.

Each class and function knows only those drawn before it, so every program ends. Its lines do not
depend on the order of messages, because:
- an actor takes messages from its maker only, and held ones from either its maker or itself;
- `credit` and `lower`, which anyone may send, commute, and only held messages see their results;
- the joins of feeds.py and trees.py, which have several senders, follow rules of their own;
- lines that start with "host" are in order, and the rest are compared as a set.
"""
import random
from dataclasses import dataclass
from typing import Optional

import expressions as e
import joins as j
import statements as s
import values as v
from context import Body, Context
from declared_types import digest_functions, draw_types
from feeds import draw_feed
from model import (FIELD_DIGEST, LOCAL_DIGEST, Class, Expr, Machine, Routine, Stmt, Unfit, Variable,
                   actor_class, braced, guarded, method, read, sequence, signature, simple)
from trees import draw_tree

MAX_STEPS = 250_000
PHASES = 24  # More than any chain of held messages.
CREDITED = Expr(v.ULONG, "mix(mix(credited, (ulong)most), marks)", lambda frame: v.mix(
    v.mix(frame.fields["credited"], frame.fields["most"]), frame.fields["marks"]))
# How many ordinary classes, feeds and trees a program with joins has. Some passes apply only where
# little else is hot, so a feed or a tree is often alone.
JOIN_MIXES = {(0, 0, 1): 4, (0, 1, 0): 2, (0, 3, 0): 3, (0, 2, 1): 4, (0, 1, 2): 2, (1, 1, 1): 2,
              (2, 1, 0): 3}
# Each faults when `zero` is 0.
FAULTS = ["int x = 1 / zero; host.credit((ulong)x);", "int[] a = new int[2]; a[zero - 1] = 1;",
          "Actor a = null; a.credit(1);", "assert(zero != 0);", "int[] a = new int[zero - 1];",
          "int[] a; a.pop();", "Map<int, int> m; host.credit((ulong)m[zero]);",
          'string s = "abc".slice(2, zero);', "Last a = (Last)(Actor)host;",
          "Actor a = host; a.fail(1);"]


@dataclass
class Program:
    text: str
    output: list  # Its lines, as bytes.
    fault_line: Optional[int]  # Where it ends with a fault, if it does.
    waiting: dict  # How many messages with arguments are left in each join that has some.
    parts: int  # How many there are to drop.


def draw_params(g, draw_type, most=4):
    return [Variable(g.name("p"), draw_type()) for _ in range(g.randint(0, most))]


def fill(g, routine, head, size, start=()):
    """Draws the body of the routine that g.body is set up for, and returns its lines."""
    with g.scope():
        middle = s.statements(g, size, 3)
        seen = [s.observation(g, read(x)) for x in g.body.variables
                if x.home != "globals" and g.chance(0.6)]
        body = sequence([*start, middle, *(x for x in seen if g.keeps()), s.finish(g)])
    routine.run = body.run
    return braced(head + signature(routine), body)


def draw_function(g, owner=None):
    routine = Routine(g.name("helper" if owner else "f"), [], is_pure=not owner and g.chance(0.35),
                      is_recursive=g.chance(0.2))
    g.body = Body(routine, g.choice([30, 200, 2000]), [], FIELD_DIGEST if owner else LOCAL_DIGEST,
                  owner, may_recurse=routine.is_recursive)
    params = draw_params(g, g.variable_type)
    if routine.is_pure or g.chance(0.7):
        routine.result = g.scalar_type() if g.chance(0.4) else g.variable_type()
    if not routine.is_pure:
        routine.refs = ("h", *(param.name for param in params if g.chance(0.25)))
    levels = [Variable(g.name("levels"), v.INT, is_writable=False)] * routine.is_recursive
    routine.params = levels + params + [LOCAL_DIGEST] * (not owner and not routine.is_pure)
    g.body.variables = g.constants + levels + params + (owner.fields if owner else [])
    start = [simple("ulong h = 1;", lambda frame: frame.locals.update(h=1))] * routine.is_pure
    lines = fill(g, routine, f"{routine.result or 'void'} ", g.randint(1, 6), start)
    routine.cost *= 6 if routine.is_recursive else 1
    (owner.helpers if owner else g.functions).append(routine)
    return lines if g.keeps() else []


def draw_fields(g, owner, is_plain):
    """Returns the declarations, as a statement that runs the initialisers."""
    g.body = Body(owner.constructor, 300, [], FIELD_DIGEST, owner)
    steps = [simple("ulong h = 1;", lambda frame: frame.fields.update(h=1))]
    for _ in range(g.randint(0, 5)):
        t = g.scalar_type() if is_plain and g.chance(0.8) else g.variable_type()
        text, first = (s.initialiser(g, t) if not is_plain else
                       ("", lambda frame, t=t: -1 if t == v.INT else v.zero(t)))
        field = g.declare(t, "field", home="fields")
        owner.fields.append(field)
        steps.append(simple(f"{t} {field.name}{text};", lambda frame, name=field.name, first=first:
                            frame.fields.__setitem__(name, first(frame))))
    return sequence(steps)


def enter_method(g, owner, routine, budget):
    g.body = Body(routine, budget, g.constants + routine.params + owner.fields, FIELD_DIGEST, owner,
                  reports=True, later_targets=list(owner.messages) * owner.holds_own)


def draw_method(g, owner, routine, budget, size, start=()):
    enter_method(g, owner, routine, budget)
    return fill(g, routine, "", size, start)


def draw_member_join(g, owner):
    """Its sides are sent to wherever other messages are, so some are left waiting."""
    join = j.draw_join(g, owner.type.name)
    enter_method(g, owner, join.body, g.choice([40, 400]))
    lines = j.draw_body(g, join)
    owner.messages += [side.message for side in join.sides]
    owner.joins.append(join)
    return lines if g.keeps() else []


def draw_plain_constructor(g, owner, makes_others):
    """It sets fields, and may then post. So it may run in `new`, or before its actor exists."""
    routine = owner.constructor
    g.body = Body(routine, 0, routine.params + owner.fields, FIELD_DIGEST, owner, has_effects=False)
    body = sequence([s.effect(e.assignment_to(g, e.place_of(field), 1)) for field in owner.fields
                     if field.type.kind in ("integer", "real", "bool", "actor")])
    for target in g.classes if makes_others else []:
        with g.scope(has_effects=True, budget=4000):
            body = sequence([body, *(part for part in use_actor(g, target) if g.keeps())])
    if makes_others or g.chance(0.4):
        body = sequence([body, guarded(e.condition(g), s.sending(
            s.THIS, s.CREDIT, [e.pure(g, v.ULONG)]) if g.chance(0.3) else s.call_back(g))])
    return method(routine, body)


def draw_class(g, budget):
    name = g.name("C")
    style = g.weighted({"plain": 4, "busy": 4, "only constructs": 2, "maker": 3 * bool(g.classes)})
    is_plain = style in ("plain", "maker")
    owner = Class(v.Type("child", name), holds_own=g.chance(0.5))
    owner.constructor = Routine(name, draw_params(g, g.message_type))
    fields = draw_fields(g, owner, is_plain)
    lines = list(fields.lines)
    for _ in range(g.randint(0, 2)):
        lines += draw_function(g, owner)
    if g.wide and style in ("plain", "busy"):
        for _ in range(g.choice([1, 1, 2])):
            lines += draw_member_join(g, owner)
    for _ in range(g.randint(style == "busy", 3) if style in ("plain", "busy") else 0):
        routine = Routine(g.name("m"), draw_params(g, g.message_type), cost=4)
        drawn = draw_method(g, owner, routine, g.choice([40, 400, budget]), g.randint(1, 8))
        owner.messages.append(routine)
        lines += drawn if g.keeps() else []
    start = []
    if style == "busy" and owner.holds_own:
        tally = Routine("tally", [])
        report = s.credit_to(s.HOST, CREDITED)
        tally.run = report.run
        lines += braced("tally()", report)
        start = [s.sending(s.THIS, tally, [], is_later=True)]
    lines += (draw_plain_constructor(g, owner, style == "maker") if is_plain else
              draw_method(g, owner, owner.constructor, budget, g.randint(1, 6), start))
    owner.constructor.run = sequence([fields, Stmt([], owner.constructor.run)]).run
    g.classes.append(owner)
    lines[:0] = s.commuting_members(is_host=False)
    return actor_class(name, lines) if g.keeps() else []


def draw_constants(g):
    """Returns their declarations, and what main does to set those that are known at run time."""
    g.body = Body(Routine("", [], is_pure=True), 0, [], None, has_effects=False)
    lines = ["const SharedMax highest;", "const SharedMin lowest;"]
    steps = [simple("highest = new SharedMax(0); lowest = new SharedMin(0);",
                    lambda frame: frame.globals.update(highest=0, lowest=0))]
    for _ in range(g.randint(0, 4)):
        t, name = g.element_type(), g.name("K")
        value, spelling = e.literal(g, t, 0), "const " + t.name.removeprefix("const ")
        is_early = t.kind in ("integer", "real", "string", "bool", "enum") and g.chance(0.5)
        lines.append(f"{spelling} {name}{f' = {value.text}' * is_early};")
        steps.append(Stmt([] if is_early else [f"{name} = {value.text};"],
                          lambda frame, name=name, value=value:
                          frame.globals.__setitem__(name, value.run(frame))))
        g.constants.append(Variable(name, t, "globals", is_writable=False))
    return lines, sequence(steps)


def clock(g, faults):
    """The Host's method that prints what it was credited in each phase, until all are over."""
    def run(frame):
        left, credited = frame.locals["left"], frame.fields["credited"]
        frame.fields["credited"] = 0
        if credited:
            frame.machine.output.append(b"host phase %d %x %d"
                                        % (left, credited, frame.fields["least"]))
        if left:
            frame.machine.send(routine, frame.actor, [left - 1], is_later=True)
        else:
            frame.machine.output.append(b"host bounds %(lowest)d %(highest)d" % {
                name.encode(): value for name, value in frame.globals.items()})
    routine = Routine("tick", [Variable("left", v.INT)], run=run)
    return routine, [
        "tick(int left) {",
        '  if (credited != 0) printf("host phase %d %x %d\\n", left, credited, least);',
        "  credited = 0;",
        "  if (left > 0) { later this.tick(left - 1); return; }",
        '  printf("host bounds %d %d\\n", lowest.value(), highest.value());',
        *[f"  {g.placed('new Last()')}.fail(left);"] * faults,
        "}"]


def draw_join_users(g, feeds, trees):
    """Returns the declarations of feeds and trees, their part of the Host, and their starts."""
    members = []
    drawn = [draw_feed(g, members, at == 0 and g.chance(0.3)) for at in range(feeds)]
    drawn += [draw_tree(g, members) for _ in range(trees)]
    return ([line for lines, _ in drawn for line in lines], members,
            [start for _, start in drawn if g.keeps()])


def draw_host(g, setup, faults, members, starts):
    owner = Class(v.Type("child", "Host"), constructor=Routine("Host", []))
    fields = draw_fields(g, owner, is_plain=True)
    helper = draw_function(g, owner)
    tick, tick_lines = clock(g, faults)
    main = Routine("main", [])
    start = [setup, s.sending(s.THIS, tick, [e.number(PHASES)], is_later=True), *starts]
    g.body = Body(main, 30_000, g.constants + owner.fields, FIELD_DIGEST, owner, reports=True)
    start += [exercise(g, target) for target in reversed(g.classes)]
    main_lines = fill(g, main, "", g.randint(3, 10), start)
    main.run = sequence([fields, Stmt([], main.run)]).run
    lines = s.commuting_members(is_host=True) + fields.lines + helper + main_lines + tick_lines
    return main, actor_class("Host", lines + members)


def exercise(g, target):
    """Makes actors of the class and sends them each message, so that little code is dead."""
    cost = target.constructor.cost + sum(routine.cost for routine in target.messages)
    count = max(1, min(g.choice([3, 40, 100]), 8000 // cost))
    g.body.budget += count * cost
    i = Variable(g.name("i"), v.INT, is_writable=False)
    with g.scope(weight=count, variables=g.body.variables + [i]):
        body = sequence([part for part in use_actor(g, target) if g.keeps()])
    return Stmt(braced(f"for (int {i.name} = 0; {i.name} < {count}; {i.name}++)", body),
                s.repeat(i.name, lambda frame: range(count), body))


def use_actor(g, target):
    made = e.creation(g, target.type, 1)
    if not made or not target.messages:
        return [s.effect(made)] if made else []
    child = g.declare(target.type)
    steps = [simple(f"{target.type} {child.name} = {made.text};",
                    lambda frame: frame.locals.__setitem__(child.name, made.run(frame)))]
    with g.scope(has_effects=False):
        steps += [step for join in target.joins for step in j.wave(g, read(child), join)]
        sides = [side.message for join in target.joins for side in join.sides]
        for routine in (routine for routine in target.messages if routine not in sides):
            g.body.charge(routine.cost)
            steps.append(s.sending(read(child), routine, e.arguments(g, routine.params, 2)))
    return steps


def has_joins(seed):
    return seed % 2 == 1


def draw(name, dropped=frozenset(), has_places=False):
    """The program that this name seeds, less some parts. Raises Unfit."""
    g = Context(name)
    g.start(dropped, random.Random(f"{name} places") if has_places else None)
    lines = ['import "prelude.act";', "extern ulong strlen(string s);", *draw_types(g)]
    with_joins = has_joins(int(name.partition("/")[0]))
    lines += j.draw_wide_types(g) if with_joins else []
    declarations, setup = draw_constants(g)
    lines += declarations
    classes, feeds, trees = g.weighted(JOIN_MIXES) if with_joins else (g.randint(1, 4), 0, 0)
    for level in range(classes):
        for _ in range(g.randint(0, 3)):
            lines += draw_function(g)
        lines += draw_class(g, g.choice([300, 4000, 16000]))
    users, members, starts = draw_join_users(g, feeds, trees)
    fault = g.choice(FAULTS) if g.chance(0.15) else None
    main, host = draw_host(g, setup, fault is not None, members, starts)
    lines += users + host + digest_functions(g)
    lines.append("Actor Echo { Echo(Actor to, long amount) { to.lower(amount); } }")
    if fault:
        lines.append(f"Actor Last {{ fail(int zero) {{ {fault} }} }}")
    machine = Machine(MAX_STEPS * (3 if with_joins else 1))
    machine.send(main, machine.host, [])
    machine.finish()
    return Program("\n".join(lines) + "\n", machine.output, fault and len(lines),
                   dict(+machine.waiting), g.parts)


def first_fit(seed, has_places=False):
    """The name of the seed's program, and that program."""
    for attempt in range(1000):
        try:
            return f"{seed}/{attempt}", draw(f"{seed}/{attempt}", has_places=has_places)
        except Unfit:
            continue
    raise AssertionError(f"seed {seed} gives no program")
