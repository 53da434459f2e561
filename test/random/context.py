"""What is known while a program is drawn: its types and routines so far, and the current scope."""
import random
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Optional

import values as v
from model import Class, Routine, Variable


@dataclass
class Body:
    """The routine being drawn. `weight` is about how often the current point runs in one call."""
    routine: Routine
    budget: int
    variables: list
    digest: Optional[Variable]  # `h`, into which it mixes what it computes.
    owner: Optional[Class] = None
    reports: bool = False  # It ends by crediting the Host with its digest.
    later_targets: list = field(default_factory=list)
    weight: int = 1
    may_break: bool = False
    may_continue: bool = False
    has_effects: bool = True  # An expression drawn here may have some.
    may_recurse: bool = False

    @property
    def is_host(self):
        return self.owner is not None and self.owner.type.name == "Host"

    def affords(self, cost):
        return self.routine.cost + self.weight * cost <= self.budget

    def charge(self, cost):
        self.routine.cost += self.weight * cost


class Context(random.Random):
    def start(self, dropped, placer):
        self.placer = placer  # Or None. It is apart, so that places change nothing else.
        self.dropped, self.parts, self.names = dropped, 0, 0
        self.elements = []  # The program's own types that may be elements and members.
        self.wide = []  # Those of them that are there for joins, if the program has any.
        self.containers = []  # Its growable arrays and maps.
        self.functions, self.classes, self.constants = [], [], []
        self.samples = {}  # For each type with no literal, a function from an int to a value.
        self.digested = {}  # The name of each type's digest function.
        self.body = None

    def chance(self, probability):
        return self.random() < probability

    def weighted(self, options):
        return self.choices(list(options), list(options.values()))[0]

    def first_of(self, makers, *args):
        """Tries makers, by their weights, until one has what it needs."""
        while True:
            made = self.weighted(makers)(self, *args)
            if made is not None:
                return made

    def name(self, stem):
        self.names += 1
        return f"{'値' if stem == 'v' and self.names % 37 == 0 else stem}{self.names}"

    def placed(self, creation):
        """The text of a `new`, which may say on which rank."""
        if not self.placer or self.placer.random() < 0.4:
            return creation
        return f"({creation} @ {self.placer.choice(['0', '1', '2', '-1', '(rank() + 1)'])})"

    def keeps(self):
        """Numbers a part that the reducer may drop. Dropping changes no later random choice."""
        self.parts += 1
        return self.parts not in self.dropped

    @contextmanager
    def scope(self, **changes):
        body = self.body
        changes["variables"] = list(changes.get("variables", body.variables))
        old = {name: getattr(body, name) for name in changes}
        vars(body).update(changes)
        yield
        vars(body).update(old)

    def declare(self, t, stem="v", **options):
        variable = Variable(self.name(stem), t, **options)
        self.body.variables.append(variable)
        return variable

    def variable(self, wanted):
        found = [variable for variable in self.body.variables if wanted(variable)]
        return self.choice(found) if found else None

    def scalar_type(self):
        return self.choice(v.NUMBERS + [v.INT, v.INT, v.LONG, v.BOOL])

    def element_type(self):
        if self.chance(0.5):
            return self.scalar_type()
        return self.choice(self.elements + [v.STRING, v.ACTOR])

    def message_type(self):
        return self.choice(self.containers) if self.chance(0.25) else self.element_type()

    def variable_type(self):
        children = [c.type for c in self.classes if c.messages]
        if children and not self.body.routine.is_pure and self.chance(0.15):
            child = self.choice(children)
            return v.array_of(child) if self.chance(0.25) else child
        return self.message_type()

    def class_of(self, t):
        return next(c for c in self.classes if c.type == t)
