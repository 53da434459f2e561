"""Draws a join with the actors that feed it, in an order that the answer depends on.

Each side belongs to one *lane*: a chain of steps, each of which sends to its sides and then starts
the next step, in the same actor or another. So a side's messages have one order, and with them the
runs of the body, however the lanes race. A side may instead belong to the join's own constructor
and body. Other messages read the join's fields only if one lane has all sides.
"""
from dataclasses import dataclass

import expressions as e
import joins as j
import statements as s
import values as v
from context import Body
from model import (FIELD_DIGEST, LOCAL_DIGEST, Expr, Routine, Stmt, Variable, actor_class, apply,
                   assigning, guarded, method, read, sequence, simple)

BUDGET = 12_000  # For all sends and runs of one feed.
MAX_HELD_STEPS = 4
LAPS = Variable("laps", v.INT, is_writable=False)
STATE = Expr(v.ULONG, "this.h", lambda frame: frame.fields["h"])


@dataclass
class Feed:
    join: j.Join
    target: Variable  # The actor with the join, as a step knows it.
    relay: Variable  # An actor that only runs steps.
    members: dict  # The lines of the "target", the "relay" and the "host".
    homes: list  # Which of those may run steps.
    is_ordered: bool  # One lane has all sides.
    copies: int = 1
    laps: int = 1  # How often a lane runs.
    peek: Routine = None
    held_steps: int = 0


def draw_backlog(g, sides):
    """One side runs ever further ahead, so that its queue grows while it is being emptied."""
    leader, *others = g.sample(sides, len(sides))
    leads, script = [g.randint(3, 4), g.randint(3, 7)], []
    for lead, taken in zip(leads, [1, sum(leads) - 1]):
        script += [(leader, lead * leader.takes), *((side, taken * side.takes) for side in others)]
    return script, sum(leads)


def draw_script(g, sides):
    """Returns pairs of a side and a number of messages, and how often these run the body."""
    script, total = draw_backlog(g, sides) if g.chance(0.4) else ([], 0)
    for _ in range(g.randint(1, 3)):
        runs, pieces = g.choice([1, 1, 1, 2, 2, 3, 5, 9, 35]), []
        for side in g.sample(sides, len(sides)):
            cut = g.randrange(runs * side.takes) if g.chance(0.5) else 0
            pieces += [(side, count) for count in (cut, runs * side.takes - cut) if count]
        script += g.sample(pieces, len(pieces)) if g.chance(0.4) else pieces
        total += runs
    return script + [(g.choice(sides), g.randint(1, 3))] * g.chance(0.15), total


def draw_sends(g, feed, script, home):
    is_own = home == "target" or (home == "host" and feed.members["target"] is feed.members["host"])
    receiver = s.THIS if is_own else read(feed.target)
    steps = []
    for side, count in script:
        steps.append(j.burst(g, receiver, side, count, g.chance(0.1)))
        if is_own and feed.is_ordered:
            steps.append(s.observation(g, STATE))
        if feed.peek and g.chance(0.4):
            steps.append(s.sending(receiver, feed.peek, [read(LOCAL_DIGEST)], g.chance(0.1)))
        if g.chance(0.25):
            steps.append(j.now_and_then(g, feed.copies * feed.laps // 2, s.garbage(g, 0)))
    return sequence([step for step in steps if g.keeps()])


def hand_over(g, feed, step, home, next_home, laps):
    relays = [read(feed.relay), e.new(g, feed.relay.type), *[s.THIS] * (home == "relay")]
    receiver = {"relay": g.choice(relays), "host": s.HOST, "target": read(feed.target)}[next_home]
    is_later = g.chance(0.2) and feed.held_steps + feed.laps <= MAX_HELD_STEPS
    feed.held_steps += feed.laps * is_later
    return s.sending(receiver, step, [read(feed.target), read(feed.relay), laps,
                                      read(LOCAL_DIGEST)], is_later)


def draw_lane(g, feed, script, start_home):
    """Declares the lane's steps, and returns what starts it."""
    if g.chance(0.25):
        return j.times(g, feed.laps, draw_sends(g, feed, script, start_home))
    cuts = sorted(g.choices(range(len(script) + 1), k=g.randint(1, 5)))
    cuts[0] *= feed.laps == 1
    params = [feed.target, feed.relay, LAPS, LOCAL_DIGEST]
    steps = [(Routine(g.name("step"), params), g.choice(feed.homes)) for _ in cuts]
    for at, (step, home) in enumerate(steps):
        is_last = at + 1 == len(steps)
        following, next_home = steps[0 if is_last else at + 1]
        sends = draw_sends(g, feed, script[cuts[at]:None if is_last else cuts[at + 1]], home)
        laps = apply(v.INT, "{} - 1", lambda n: n - 1, read(LAPS)) if is_last else read(LAPS)
        end = hand_over(g, feed, following, home, next_home, laps)
        if is_last:
            end = sequence([s.credit_to(s.HOST, read(LOCAL_DIGEST)),
                            guarded(apply(v.BOOL, "{} > 1", lambda n: n > 1, read(LAPS)), end)])
        feed.members[home] += method(step, sequence([sends, end]))
    return sequence([draw_sends(g, feed, script[:cuts[0]], start_home),
                     hand_over(g, feed, steps[0][0], start_home, steps[0][1], e.number(feed.laps))])


def forwarding(g, feed):
    """Sends all the body's arguments on, in one message."""
    routine = Routine(g.name("forward"), [*feed.join.body.params, LOCAL_DIGEST])
    home = g.choice(["relay", "relay", "host"])
    with g.scope(digest=LOCAL_DIGEST, variables=[]):
        feed.members[home] += method(routine, sequence([
            j.inspection(g, feed.join.body.params), s.credit_to(s.HOST, read(LOCAL_DIGEST))]))
    return s.sending(s.HOST if home == "host" else e.new(g, feed.relay.type), routine,
                     [*map(read, feed.join.body.params), read(FIELD_DIGEST)])


def keeping(g, feed, param):
    """Holds an argument in a field until the next run. Returns its initialiser too."""
    kept = Variable(g.name("kept"), param.type, "fields", is_writable=False)
    declared = simple(f"{kept.type} {kept.name}{' = 0' * (kept.type == v.INT)};",
                      lambda frame: frame.fields.__setitem__(kept.name, v.zero(kept.type)))
    feed.members["target"] += declared.lines
    return declared, sequence([j.inspection(g, [kept]), assigning(kept, read(param))])


def draw_target(g, feed, own_side, runs):
    """Declares the join. Returns the initialisers of its fields, and its first sends to itself."""
    body = feed.join.body
    g.body = Body(body, 1000 + BUDGET, g.constants + body.params, FIELD_DIGEST, reports=True)
    fields, extras, first = sequence([]), [], sequence([])
    if body.params and g.chance(0.3):
        fields, update = keeping(g, feed, g.choice(body.params))
        extras.append(update)
    if g.chance(0.35):
        extras.append(forwarding(g, feed))
    if g.chance(0.3):
        extras.append(j.now_and_then(g, runs // 20, j.spin(g)))
    if g.chance(0.25):
        extras.append(j.now_and_then(g, runs // 3, s.garbage(g, 0)))
    if own_side:
        extras.append(j.burst(g, s.THIS, own_side, own_side.takes))
        with g.scope(variables=g.constants):
            first = j.burst(g, s.THIS, own_side, own_side.takes * g.randint(1, 4))
    body.cost, g.body.budget = 1, BUDGET // runs
    feed.members["target"] += j.draw_body(g, feed.join, extras)
    return fields, first


def draw_constructor(g, feed, name, fields, first):
    """It either runs inside `new`, or is still pending when the first sides are sent."""
    seed = Variable(g.name("p"), v.ULONG)
    routine = Routine(name, [seed])
    steps = [assigning(FIELD_DIGEST, read(seed)), first]
    if g.chance(0.4):
        steps += [j.now_and_then(g, feed.copies // 5, j.spin(g)),
                  s.credit_to(s.HOST, read(FIELD_DIGEST))]
    feed.members["target"] += ["ulong h;", *method(routine, sequence(steps))]
    routine.run = sequence([fields, *steps]).run
    return routine


def draw_feed(g, host_lines, is_on_host):
    """Returns its classes, and what main does to start it. Only one may be on the Host."""
    name = "Host" if is_on_host else g.name("J")
    join, t = j.draw_join(g, name), v.Type("child", name)
    sides = g.sample(join.sides, len(join.sides))
    own_side = sides.pop() if len(sides) > 1 and g.chance(0.2) else None
    lanes = [sides] if g.chance(0.65) else [[side] for side in sides]
    takes_others = is_on_host or g.chance(0.5)
    feed = Feed(join, Variable("target", v.ACTOR if is_on_host or g.chance(0.2) else t),
                Variable("relay", v.Type("child", g.name("R"))),
                {"target": host_lines if is_on_host else [], "relay": [], "host": host_lines},
                ["relay"] * 4 + ["host"] * g.chance(0.4) + ["target"] * 2 * takes_others,
                is_ordered=len(lanes) == 1 and not own_side)
    script, runs = draw_script(g, sides)
    room = max(1, BUDGET // (runs * j.bulk_of(join)))
    feed.copies = 1 if is_on_host else min(g.choice([1, 3, 40, 100]), room)
    feed.laps = min(g.choice([1, 1, 2, 4, 50]), room // feed.copies)
    fields, first = draw_target(g, feed, own_side, runs * feed.copies * feed.laps)
    if takes_others and feed.is_ordered:
        feed.peek = Routine(g.name("peek"), [Variable("mark", v.ULONG)])
        feed.members["target"] += method(feed.peek, s.credit_to(s.HOST, apply(
            v.ULONG, "mix({}, {})", v.mix, STATE, read(feed.peek.params[0]))))
    made = s.HOST if is_on_host else e.new(
        g, t, draw_constructor(g, feed, name, fields, first), [read(LOCAL_DIGEST)])

    start, home = Routine(g.name("start"), [LOCAL_DIGEST]), g.choice(["relay"] * 4 + ["host"])
    g.body = Body(start, 10 * BUDGET, list(g.constants), LOCAL_DIGEST)
    steps = [assigning(feed.target, made, declares=True),
             assigning(feed.relay, e.new(g, feed.relay.type), declares=True),
             *(draw_lane(g, feed, [pair for pair in script if pair[0] in lane], home)
               for lane in lanes)]
    feed.members[home] += method(start, sequence(steps))
    lines = actor_class(feed.relay.type, feed.members["relay"])
    g.body = Body(start, 0, [], FIELD_DIGEST)
    begin = j.times(g, feed.copies, sequence([s.observation(g, e.number(1)), s.sending(
        s.HOST if home == "host" else e.new(g, feed.relay.type), start, [read(FIELD_DIGEST)])]))
    if is_on_host:
        return lines, sequence([Stmt([], fields.run), first, begin])
    return lines + actor_class(name, feed.members["target"]), begin
