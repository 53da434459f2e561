"""Draws a tree of up to thousands of small actors, each of which joins its children's messages.

A side has a child for each message that it takes. Those of one count race, so the body adds them
up. If such a join also runs more than once, the race decides what goes into each run. The tree is
then *linear*: it only adds and scales, so that the total of all runs stays the same.
"""
from dataclasses import dataclass
from functools import cache

import expressions as e
import joins as j
import statements as s
import values as v
from context import Body
from declared_types import digest_text
from model import (LOCAL_DIGEST, RETURN, Expr, Routine, Stmt, Variable, actor_class, apply,
                   assigning, braced, constant, guarded, method, read, sequence, simple)

BUDGET = 50_000
COUNTS = {(2,): 5, (3,): 1, (10,): 1, (0, 0): 6, (0, 0, 0): 1, (2, 0): 1, (1, 3): 0.5, (2, 2): 0.5}
H, KEY, DEPTH = read(LOCAL_DIGEST), Variable("key", v.ULONG), Variable("depth", v.INT)
PLACE = Variable("place", v.BYTE)  # The number of the parent's side.
TOTAL, NEGATED = (Variable(name, v.ULONG, "fields") for name in ("total", "negated"))


@dataclass
class Tree:
    join: j.Join
    type: v.Type
    parent: Variable  # An Actor, of which the root's is the Host; or a cell, and the root has none.
    rounds: int  # How often each join runs.
    is_linear: bool
    is_lean: bool  # It has only numbers, joins and cells, as the fastest paths require.
    skew: int  # How much shallower every second child is.

    @property
    def links(self):
        """What a cell keeps of its maker's arguments."""
        has_payload = any(len(side.message.params) > 1 for side in self.join.sides)
        return [self.parent, *[PLACE] * (len(self.join.sides) > 1),
                *[KEY] * (self.is_linear and has_payload)]

    @property
    def places(self):
        return [at for at, side in enumerate(self.join.sides) for _ in range(side.takes)]


def field_of(variable):
    return Expr(variable.type, f"this.{variable.name}", lambda frame: frame.fields[variable.name])


def draw_tree_join(g, name, is_lean):
    """Each side starts with a ulong or a uint. Anything after that is its payload."""
    number, counts = g.choice([v.UINT, v.ULONG]), g.weighted(COUNTS)
    has_payload, are_alike, sides = not is_lean and g.chance(0.7), g.chance(0.6), []
    for count in counts:
        if not sides or not are_alike:
            payload = j.draw_side_types(g, count) if has_payload else []
        sides.append(j.side_of(g, [number, *payload], count))
    return j.join_of(name, sides)


def adding(g, join, side, weight):
    """Adds a multiple of a side's messages to h."""
    number, *payload = join.seen(side)
    at = "[i]" * bool(side.count)
    types = [param.type for param in side.message.params[1:]]
    text = " + ".join([f"(ulong){number.name}{at}", *(
        digest_text(g, t, "1", param.name + at) for t, param in zip(types, payload))])

    def run(frame):
        columns = [frame.locals[param.name] for param in [number, *payload]]
        for first, *rest in zip(*columns) if side.count else [columns]:
            amount = first + sum(v.digest(t, 1, value) for t, value in zip(types, rest))
            frame.locals["h"] = v.wrap(v.ULONG, frame.locals["h"] + weight * amount)
    loop = f"for (int i = 0; i < {side.count}; i++) " * bool(side.count)
    return simple(f"{loop}h += {weight} * ({text});", run)


def stirring(g, tree):
    return sequence([] if tree.is_linear else [s.observation(g, e.number(1))])


def reporting(tree):
    """A linear total of uints is the same in its low half only."""
    count = 64 - tree.join.sides[0].message.params[0].type.bits if tree.is_linear else 0
    return s.credit_to(s.HOST, apply(v.ULONG, f"{{}} << {count}",
                                     lambda h: v.shift(v.ULONG, "<<", h, count), H))


def passing_up(g, tree, get, source, is_later=False):
    """Sends h to the parent. `get` reads a link, and the payload comes from `source`."""
    parent, steps = get(tree.parent), []
    for at, side in enumerate(tree.join.sides):
        number, *payload = side.message.params
        args = [e.cast(number.type, H), *(j.fresh(g, param.type, source) for param in payload)]
        step = s.sending(parent, side.message, args, is_later)
        steps.append(step if PLACE not in tree.links else guarded(
            apply(v.BOOL, f"{{}} == {at}", lambda place, at=at: place == at, get(PLACE)), step))
    return sequence(steps)


def draw_cell_body(g, tree, audit, audits):
    body = tree.join.body
    g.body = Body(body, 0, [], LOCAL_DIGEST)
    steps = [assigning(LOCAL_DIGEST, constant(v.ULONG, "0", 0), declares=True)]
    for side in tree.join.sides:
        steps += [adding(g, tree.join, side, g.randrange(1, 99, 2)), stirring(g, tree)]
    if not tree.is_linear and not tree.is_lean and g.chance(0.4):
        steps.append(j.now_and_then(g, 100, j.spin(g)))
    if audits != "never":
        steps += [assigning(x, apply(v.ULONG, f"{{}} {op} {{}}", v.arithmetic(v.ULONG, op), read(x),
                                     H)) for x, op in [(TOTAL, "+"), (NEGATED, "-")]]
    if audits == "by itself":
        steps.append(s.sending(s.THIS, audit, []))
    if tree.parent.type != v.ACTOR:
        steps.append(guarded(
            apply(v.BOOL, "{} == null", lambda parent: parent is None, field_of(tree.parent)),
            sequence([reporting(tree), Stmt(["return;"], lambda frame: RETURN)])))
    steps.append(passing_up(g, tree, field_of, field_of(KEY) if tree.is_linear else H))
    whole = sequence(steps)
    body.run = whole.run
    return braced(tree.join.head, whole)


def draw_audit(audit, sees_total):
    """An ordinary message. If it races with the body, it sees only that no run is half done."""
    seen = read(TOTAL) if sees_total else apply(
        v.ULONG, "{} + {}", v.arithmetic(v.ULONG, "+"), read(TOTAL), read(NEGATED))
    return ["ulong total, negated;",
            *method(audit, s.credit_to(s.HOST, apply(v.ULONG, "mix({}, 1)",
                                                     lambda h: v.mix(h, 1), seen)))]


def draw_leaf(g, tree, is_later):
    g.body = Body(Routine("", []), 1000, [], LOCAL_DIGEST)
    send = sequence([s.observation(g, e.number(1)), passing_up(g, tree, read, H, is_later)])
    steps = [assigning(LOCAL_DIGEST, read(KEY), declares=True),
             send if tree.rounds == 1 else j.times(g, tree.rounds, send)]
    if not tree.is_lean and g.chance(0.7):
        steps.insert(1, j.now_and_then(g, 400, s.garbage(g, 0)))
    return guarded(apply(v.BOOL, "{} <= 0", lambda depth: depth <= 0, read(DEPTH)),
                   sequence([*steps, Stmt(["return;"], lambda frame: RETURN)]))


def child_arguments(tree, parent, at):
    drop = 1 + at % 2 * tree.skew
    return [parent, e.number(tree.places[at]),
            apply(v.INT, f"{{}} - {drop}", lambda depth: depth - drop, read(DEPTH)),
            apply(v.ULONG, f"mix({{}}, {at})", lambda key: v.mix(key, at), read(KEY))]


def draw_depth(g, tree):
    @cache
    def cells(depth):
        return 0 if depth <= 0 else 1 + sum(cells(depth - 1 - at % 2 * tree.skew)
                                            for at in range(len(tree.places)))
    most = g.choice([1, 1, 1, 0.05]) * BUDGET / (tree.rounds * j.bulk_of(tree.join))
    return next(depth for depth in range(1, 99) if cells(depth + 1) > most)


def draw_root(g, tree):
    """Returns the Host's join for the root's messages, and what tells the model of it."""
    message = tree.join.sides[0].message
    side = j.Side(Routine(message.name, message.params), 0)
    if all(param.type.kind not in ("array", "map") for param in message.params):
        side = side._replace(count=tree.rounds)
    join = j.join_of("Host", [side])
    body = sequence([assigning(LOCAL_DIGEST, constant(v.ULONG, "0", 0), declares=True),
                     adding(g, join, side, 1), reporting(tree)])
    join.body.run = body.run
    return braced(join.head, body), Stmt([], lambda frame: frame.actor.methods.update(
        {message.name: side.message}))


def draw_cell(g, tree, grower, audit, audits):
    """Returns the class's members, what makes a cell of the grower's arguments, and that cell."""
    members = [f"{link.type} {link.name};" for link in tree.links]
    members += draw_cell_body(g, tree, audit, audits)
    if audits != "never":
        members += draw_audit(audit, not tree.is_linear and (
            audits == "later" or (audits == "by itself" and tree.rounds == 1)))
    linking = [Stmt([], lambda frame: frame.fields.update(total=0, negated=0)), *(
        assigning(link._replace(home="fields"), read(link), field_of(link).text)
        for link in tree.links)]
    if grower == "cell":
        return members, sequence(linking), s.THIS
    constructor, cell = Routine(tree.type.name, tree.links), Variable("cell", tree.type)
    posts = [s.credit_to(s.HOST, e.number(1))] * g.chance(0.25)  # So that it is not inlined.
    members += method(constructor, sequence(linking + posts))
    made = e.new(g, tree.type, constructor, list(map(read, tree.links)))
    return members, assigning(cell, made, declares=True), read(cell)


def growing(g, grower, grow, args):
    if grower != "function":
        return s.effect(e.new(g, v.Type("child", grow.name), grow, args))
    return simple(f"{grow.name}({', '.join(arg.text for arg in args)});", lambda frame:
                  frame.machine.call(grow, frame.actor, [arg.run(frame) for arg in args]))


def draw_tree(g, host_lines):
    """Returns its declarations, and what main does to start it."""
    t = v.Type("child", g.name("T"))
    is_lean = g.chance(0.35)
    join, rounds = draw_tree_join(g, t.name, is_lean), g.choice([1, 1, 1, 2, 3, 7])
    tree = Tree(join, t, Variable("parent", g.choice([t, v.ACTOR])), rounds,
                is_linear=rounds > 1 and any(side.count > 1 for side in join.sides),
                is_lean=is_lean, skew=g.randint(0, 1))
    grower = g.weighted({"cell": 3, "other class": 3, "function": 2})
    audits = "never" if is_lean else g.choice(["never", "never", "by itself", "racing", "later"])
    audit = Routine(g.name("audit"), [])
    grow = Routine(t.name if grower == "cell" else g.name("Grow"), [tree.parent, PLACE, DEPTH, KEY])
    members, making, cell = draw_cell(g, tree, grower, audit, audits)
    leaf = draw_leaf(g, tree, audits != "later" and g.chance(0.15))
    sends = [growing(g, grower, grow, child_arguments(tree, cell, at))
             for at in range(len(tree.places))]
    sends += [s.sending(cell, audit, [], audits == "later")] * (audits in ("racing", "later"))
    lines = method(grow, sequence([leaf, making, *g.sample(sends, len(sends))]))
    lines = {"cell": actor_class(t, members + lines),
             "other class": actor_class(t, members) + actor_class(grow.name, lines),
             "function": actor_class(t, members) + ["void " + lines[0], *lines[1:]]}[grower]
    root = s.HOST if tree.parent.type == v.ACTOR else constant(t, "null", None)
    start = growing(g, grower, grow, [root, e.number(0), e.number(draw_depth(g, tree)),
                                      e.number(g.randrange(1000))])
    if grower == "function" and g.chance(0.8):
        planter = Routine(g.name("Plant"), [])
        lines += actor_class(planter.name, method(planter, start))
        start = s.effect(e.new(g, v.Type("child", planter.name), planter))
    if root is s.HOST:
        root_lines, override = draw_root(g, tree)
        host_lines += root_lines
        start = sequence([override, start])
    return lines, start
