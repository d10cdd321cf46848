"""Pseudo-Boolean problems: an objective and constraints over products of literals, from 1."""

import math
import re

from linkmix.errors import InputError
from linkmix.formats.text import Text, shown
from linkmix.problems.constrained import ConstrainedSum, Polynomial
from linkmix.tolerance import EXACT

SUFFIXES = (".opb",)
COUNTS = re.compile(rb"\s*+\*\s*+#variable=\s*+(\d{1,30})\s++#constraint=\s*+(\d{1,30})")
COMMENT = re.compile(rb"\n[ \t]*+[*#].*")
NUMBER = rb"[-+]?+\s*+\d{1,300}+(?:\.\d*+)?+"
GOAL = re.compile(rb"\s*+(min|max)\s*+:")
# The competition of 2005 wrote `3*x1`, and some programs leave out a coefficient of 1.
TERM = re.compile(rb"\s*+(%b|[-+])((?:[\s*]*+~?+x\d{1,30}+(?!\d))++)" % NUMBER)
LITERAL = re.compile(rb"(~?)x(\d+)")
RELATION = re.compile(rb"\s*+(>=|<=|=)\s*+(%b)\s*+;" % NUMBER)
END = re.compile(rb"\s*+;")
VISIBLE = re.compile(rb"\S[^\n]{0,50}")


def announced(opening: bytes) -> bool:
    return bool(COUNTS.match(opening) or GOAL.match(COMMENT.sub(b"", opening)))


def read(text: Text) -> ConstrainedSum:
    text.replace(COMMENT.sub(b"\n", text.data))
    statements, stated = _Statements(text), COUNTS.match(text.opening)
    direction = statements.objective()
    low, high = [], []
    while VISIBLE.search(text.data, statements.at):
        relation, bound = statements.constraint()
        low.append(-math.inf if relation == b"<=" else bound)
        high.append(math.inf if relation == b">=" else bound)
    text.stream.seek(len(text.data))
    if stated and len(low) < int(stated[2]):
        promise = f"the header promises {int(stated[2]):,} constraints"
        raise text.error(f"{promise}; the file ends after {len(low):,}")
    terms = statements.terms
    length = max(max(terms.members, default=-1) + 1, int(stated[1]) if stated else 0)
    text.check_length(length)
    problem = ConstrainedSum(terms, statements.ends, low, high, length, direction)
    if not problem.soft:  # any feasible solution will do
        problem.optimum, problem.optimum_is_bound = 0.0, True
    return problem


class _Statements:
    def __init__(self, text: Text) -> None:
        self._text, self.at = text, 0
        self.terms = Polynomial([], [], [], [])
        self.ends: list[int] = []

    def objective(self) -> str:
        """Read the objective, if there is one, and return its direction."""
        if not (goal := GOAL.match(self._text.data)):
            self.ends.append(0)
            return "min"
        self.at = goal.end()
        self._sum()
        self._expect(END, "a term such as '+3 x1', or ';'")
        return goal[1].decode()

    def constraint(self) -> tuple[bytes, float]:
        self._sum()
        found = self._expect(RELATION, "a term such as '+3 x1', or an ending such as '>= 1;'")
        # Beyond every possible sum, the exact size of a bound makes no difference.
        bound = _number(found[2])
        return found[1], float(bound if abs(bound) <= EXACT else math.copysign(2 * EXACT, bound))

    def _sum(self) -> None:
        terms, total = self.terms, 0.0
        while term := TERM.match(self._text.data, self.at):
            self.at, literals, weight = term.end(), LITERAL.findall(term[2]), _number(term[1])
            for negated, variable in literals:
                terms.members.append(int(variable) - 1)
                terms.wanted.append(not negated)
                if terms.members[-1] < 0:
                    raise self._error("the variables count from x1")
            if abs(weight) > EXACT - total:
                raise self._error("the coefficients add up to over 2^53, so sums are not exact")
            total += abs(weight)
            terms.arities.append(len(literals))
            terms.weights.append(weight)
        self.ends.append(len(terms.weights))

    def _expect(self, pattern: re.Pattern[bytes], expected: str) -> re.Match[bytes]:
        data = self._text.data
        if found := pattern.match(data, self.at):
            self.at = found.end()
            return found
        if rest := VISIBLE.search(data, self.at):
            raise self._text.error(f"expected {expected}, found {shown(rest[0])}", rest.start())
        raise self._error("the last statement has no closing ';'")

    def _error(self, message: str) -> InputError:
        return self._text.error(message, self.at)


def _number(written: bytes) -> float:
    """An int, where the number is written as one, so that nothing is rounded."""
    digits = b"".join(written.split())
    if digits in (b"+", b"-"):
        digits += b"1"
    return float(digits) if b"." in digits else int(digits)
