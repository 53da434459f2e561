"""Pieces of a program, each as its text and as a closure that runs it, and the machine for those.

The machine handles messages first in, first out. That is one legal order, and the programs are
built so that every legal order gives the same lines: see program.py.
"""
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Callable, NamedTuple, Optional

from values import ULONG, Type

# What a statement's closure returns, if not None, to leave the statements around it.
BREAK, CONTINUE, RETURN = "break", "continue", "return"


class Unfit(Exception):
    """The program faults by accident or runs too long, so another is drawn."""


class Expr(NamedTuple):
    type: Type
    text: str  # Needs no parentheses as an operand of a binary operator.
    run: Callable


class Place(NamedTuple):
    type: Type
    text: str
    locate: Callable  # Evaluates the indices, and returns a getter and a setter.
    root: str  # The variable's name.


class Stmt(NamedTuple):
    lines: list
    run: Callable


class Variable(NamedTuple):
    name: str
    type: Type
    home: str = "locals"  # The attribute of Frame that holds it.
    is_writable: bool = True


LOCAL_DIGEST = Variable("h", ULONG, is_writable=False)
FIELD_DIGEST = Variable("h", ULONG, "fields", is_writable=False)


@dataclass
class Routine:
    """A function, a helper, a message or a constructor."""
    name: str
    params: list
    result: Optional[Type] = None
    refs: tuple = ()  # The names of the ref parameters.
    is_pure: bool = False
    is_recursive: bool = False  # Its first parameter counts down.
    cost: int = 1  # About how many statements it runs, with all that it sends.
    run: Optional[Callable] = None


@dataclass
class Class:
    type: Type
    fields: list = field(default_factory=list)
    constructor: Optional[Routine] = None
    messages: list = field(default_factory=list)
    helpers: list = field(default_factory=list)
    joins: list = field(default_factory=list)  # Their sides are among the messages.
    holds_own: bool = False  # Its held messages come from itself, and not from its maker.


class Actor:
    def __init__(self, methods=()):
        self.methods = dict(methods)  # By name, those that it runs instead of what a send names.
        self.fields = {"credited": 0, "most": 0, "marks": 0, "least": 1000}


class Frame:
    def __init__(self, machine, actor, names, values):
        self.machine, self.actor = machine, actor
        self.locals, self.fields, self.globals = (dict(zip(names, values)), actor.fields,
                                                  machine.globals)
        self.result = None


class Machine:
    def __init__(self, max_steps):
        self.steps_left = max_steps
        self.globals, self.output, self.host = {}, [], Actor()
        self.ready, self.held = deque(), []
        self.waiting = Counter()  # For each join, the messages with arguments in its queues.

    def spend(self, steps):
        self.steps_left -= steps
        if self.steps_left < 0:
            raise Unfit("too long")

    def call(self, routine, actor, values):
        self.spend(1)
        frame = Frame(self, actor, [param.name for param in routine.params], values)
        routine.run(frame)
        return frame

    def send(self, routine, actor, values, is_later=False):
        copies = [value.copy() if isinstance(value, (list, dict)) else value for value in values]
        routine = actor.methods.get(routine.name, routine)
        (self.held if is_later else self.ready).append((routine, actor, copies))

    def finish(self):
        while self.ready or self.held:
            if not self.ready:
                self.ready, self.held = deque(self.held), []
            self.call(*self.ready.popleft())


def read(variable):
    name, home = variable.name, variable.home
    return Expr(variable.type, name, lambda frame: getattr(frame, home)[name])


def place_of(variable):
    name, home = variable.name, variable.home

    def locate(frame):
        values = getattr(frame, home)
        return lambda: values[name], lambda value: values.__setitem__(name, value)
    return Place(variable.type, name, locate, name)


def constant(t, text, value):
    return Expr(t, text, lambda frame: value)


def apply(t, pattern, function, *operands):
    """An expression that evaluates its operands left to right. Their texts fill the pattern."""
    runs = [operand.run for operand in operands]
    return Expr(t, pattern.format(*(operand.text for operand in operands)),
                lambda frame: function(*[run(frame) for run in runs]))


def choice(t, test, yes, no):
    return Expr(t, f"({test.text} ? {yes.text} : {no.text})",
                lambda frame: (yes if test.run(frame) else no).run(frame))


def simple(text, action):
    """A statement of one line, after which the next one runs."""
    def run(frame):
        action(frame)
    return Stmt([text], run)


def assigning(variable, value, target=None, declares=False):
    """`target` is the variable's text, if its name will not do."""
    name, home = variable.name, variable.home
    return simple(f"{f'{variable.type} ' * declares}{target or name} = {value.text};",
                  lambda frame: getattr(frame, home).__setitem__(name, value.run(frame)))


def sequence(statements):
    runs = [statement.run for statement in statements]

    def run(frame):
        frame.machine.spend(len(runs) + 1)
        for step in runs:
            if signal := step(frame):
                return signal
    return Stmt([line for statement in statements for line in statement.lines], run)


def indented(statement):
    return ["  " + line for line in statement.lines]


def braced(head, body, tail="}"):
    return [f"{head} {{".lstrip(), *indented(body), tail]


def signature(routine):
    params = (f"{'ref ' * (p.name in routine.refs)}{p.type} {p.name}" for p in routine.params)
    return f"{routine.name}({', '.join(params)})"


def method(routine, body):
    """Gives the routine its body, and returns its lines."""
    routine.run = body.run
    return braced(signature(routine), body)


def actor_class(name, members):
    return braced(f"Actor {name}", Stmt(members, None))


def guarded(test, body):
    return Stmt(braced(f"if ({test.text})", body),
                lambda frame: body.run(frame) if test.run(frame) else None)
