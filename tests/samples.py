"""A small file of each format, and what it means."""

from itertools import product

from hypothesis import HealthCheck, settings

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

NK_TEXT = """3 2 1 2
"101"
7.0000005
0 1
"11" 2.5E-1
"00" 0.5
"10" 4
"01" 1
2 1
"01" -1
"10" 3
"00" 2
"11" 0
"""
# format: text, direction, the value of (a, b, c)
SAMPLES = {
    "maxcut": (
        "3 3 \n1 2 5\n3 1 -2.5\n2 3 0\n",
        "max",
        lambda a, b, c: 5 * (a != b) - 2.5 * (a != c),
    ),
    "nk": (
        NK_TEXT,
        "max",
        lambda a, b, c: [0.5, 1, 4, 0.25][2 * a + b] + [2, -1, 3, 0][2 * c + b],
    ),
    "ising": (
        "-2 001\n2\n0 1 1\n2 0 -1\n",
        "min",
        lambda a, b, c: (2 * a - 1) * (2 * c - 2 * b),
    ),
    "cnf": (
        "c p cnf 9 9\np cnf 3 3\n1 -2 0\n-1 0\n2 3 0\n",
        "min",
        lambda a, b, c: (1 - a) * b + a + (1 - b) * (1 - c),
    ),
    "wcnf": (
        "p wcnf 3 3 7\n7 1 2 0\n3 -1 0\n4 -2 3 0\n",
        "min",
        lambda a, b, c: 3 * a + 4 * b * (1 - c),
    ),
    "bqp": (
        " 1 \n 3 3 \n 1 1 4 \n 1 3 -7 \n 2 3 5 \n",
        "max",
        lambda a, b, c: 4 * a - 14 * a * c + 10 * b * c,
    ),
    "sparse": (
        "3 3\n1 1 -4\n1 3 7\n2 3 -5\n",
        "min",
        lambda a, b, c: -4 * a + 14 * a * c - 10 * b * c,
    ),
    "mqlib": (
        "3 3\n1 1 -4\n1 3 7\n2 3 -5\n",
        "max",
        lambda a, b, c: -4 * a + 14 * a * c - 10 * b * c,
    ),
    "qubo": (
        "c\np qubo unconstrained 3 1 2\n0 2 -7\nc nodes\n0 0 4.5\n1 2 5\n",
        "min",
        lambda a, b, c: 4.5 * a - 7 * a * c + 5 * b * c,
    ),
    "wcsp": (
        "celar 3 2 3 10\n2 2 2\n0 1 0\n2 2 0 4 2\n0 1 7\n1 1 0\n1 1 0 1\n1 3\n",
        "min",
        lambda a, b, c: 1 + [[4, 7], [4, 0]][c][a] + 3 * b,
    ),
    "opb": (
        "* #variable= 3 #constraint= 1\nmin: -2 x1 +3 ~x2 x3 ;\n+1 x1 +1 x2 >= 1 ;\n",
        "min",
        lambda a, b, c: -2 * a + 3 * (1 - b) * c,
    ),
    "coo": (
        "# vartype=SPIN\n0 0 1.5\n0 2 -2\n2 0 1\n",
        "min",
        lambda a, b, c: (2 * a - 1) * (1.5 - (2 * c - 1)),
    ),
}


def solutions(length):
    return list(product((0, 1), repeat=length))


def values(problem):
    return [problem(x) for x in solutions(problem.length)]
