import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clsim
from clsim.model.expressions import evaluate


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3", 7),
        ("7 // 2 + 7 % 2 + 2 ** 3", 12),
        ("1e6", 1_000_000),
        ("1_000", 1000),
        ("0x10", 16),
        ("1 << 4 | 1", 17),
        ("2 < 3 < 3", False),
        ("0 or 5", 5),
        ("1 / 0 if false else 4", 4),
        ("3 in [1, 2, 3]", True),
        ("[4, 5, 6][-1] + len([1, 2]) + sum([1, 2, 3][1:])", 13),
        ("sum([2us] * 3)", 6000),
        ("position([0, 4, 4, 9], 4) + 10 * position([0, 4, 4, 9], 8.5) + 100 * position([0, 4], 99)", 122),
        ("ceil(log2(1000)) + min(4, 2) + max([1, 9])", 21),
        ("10us", 10_000),
        ("10 us", 10_000),
        ("10\u00b5s", 10_000),
        ("10\u03bcs", 10_000),
        ("10US", 10_000),
        ("1.1ms - 0.1ms", 1_000_000),
        ("2s / 4", 500_000_000),
        ("9007199254740993ns", 2**53 + 1),
        ("1.5KiB + 1 MiB + 2B", 1536 + 2**20 + 2),
        ("5 \u2212 2", 3),
        ("CLK_DEVICE_QUEUE_FULL", -161),
        ("1if 2else 3", 1),
    ],
)
def test_values(text, value):
    assert evaluate(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 ^ 3", r"'\^' is ambiguous\n  Write \*\*"),
        ("010", "leading zero"),
        ("1,000", "leading zero"),
        ("1,5", "comma .* is ambiguous"),
        ("16KB", "unknown unit 'KB'\n  Write KiB"),
        ("10 usec", "unknown unit 'usec'\n  Did you mean 'us'"),
        ("1us + 5", "mixes a time with a number"),
        ("log2(1us)", "a time stands where a plain number belongs"),
        ("[1, 2] * 1us", "a list cannot be multiplied by a time"),
        ("1 / 0", "division by zero"),
        ("[1][3]", "index 3 is outside a list of 1"),
        ("1 && 2", "and, or, not"),
        ("celi(2)", "Did you mean 'ceil'"),
        ("uniform(2, 1)", "needs a <= b"),
        ("normal(1)", r"write it as normal\(mean, sd\)"),
        ("9 ** 9 ** 9", "too large"),
        ("1 << 10 ** 9", "too large"),
        ("[0] * 10 ** 9", "entries at most"),
        ("'a' * 10 ** 9", "needs numbers"),
        ("'%999999999d' % 1", "needs numbers"),
        ("1e999", "too large"),
        ("-" * 100 + "1", "levels of nesting"),
        ("(" * 500 + "1" + ")" * 500, "cannot read"),
        ("__import__('os').getcwd()", "not allowed"),
        ("__import__('os')", "unknown function"),
        ("().__class__", "not allowed"),
        ("[x for x in [1]]", "not allowed"),
        ("lambda: 1", "not allowed"),
        ("f'{1}'", "not allowed"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(clsim.InputError, match=message):
        evaluate(text)


PIECES = [*"0123456789+-*/%<>=()[],.:~|& '", "**", "us", "KiB", " if ", " else ", " in ", " not ", " and ", "e", "j"]
PIECES += ["min(", "sum(", "len(", "round(", "sample(", "normal(", "poisson(", "group_id", "local_size(", "i", "None"]


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join))
def test_any_text_gives_a_time_or_an_error_with_its_place(text):
    try:
        result = clsim.simulate(one_kernel(f"({text}) * 1ns", groups=20))
    except clsim.InputError as error:
        assert error.place.key == "kernels.k.body[0].compute" or "years" in error.message
    else:
        assert result.status == "complete"


def one_kernel(time, groups=1, count=1):
    return {
        "kernels": {"k": {"body": [{"compute": time}]}},
        "host": [{"enqueue_kernel": "k", "global_size": groups, "local_size": 1, "count": count}],
    }


@pytest.mark.parametrize(
    ("time", "mean", "sd"),
    [
        ("uniform(1us, 3us)", 2000, 2000 / math.sqrt(12)),
        ("normal(10us, 1us)", 10_000, 1000),
        ("lognormal(1us, 0.5)", 1000 * math.exp(0.125), 1000 * math.sqrt(math.exp(0.5) - math.exp(0.25))),
        ("exponential(2us)", 2000, 2000),
        ("poisson(4) * 1us", 4000, 2000),
        ("poisson(900) * 1us", 900_000, 30_000),
        ("bernoulli(0.2) * 1us", 200, 400),
        ("sample([1us, 3us])", 2000, 1000),
        # Half of the draws are negative, and become 0.
        ("normal(0, 1us)", 1000 / math.sqrt(2 * math.pi), 1000 * math.sqrt(0.5 - 1 / (2 * math.pi))),
    ],
)
def test_distributions_have_their_textbook_moments(time, mean, sd):
    n = 3000
    by_launch = clsim.simulate(one_kernel(time, count=n)).commands["end_minus_start_ns"]
    assert by_launch.mean() == pytest.approx(mean, abs=4 * sd / math.sqrt(n))
    assert by_launch.std() == pytest.approx(sd, rel=0.1)
    assert abs(np.corrcoef(by_launch[1:], by_launch[:-1])[0, 1]) < 4 / math.sqrt(n)
    by_group = clsim.simulate(one_kernel(time, groups=n)).makespan_ns
    assert by_group / n == pytest.approx(mean, abs=4 * sd / math.sqrt(n))


def test_a_time_rounds_to_whole_nanoseconds_only_at_the_end():
    assert clsim.simulate(one_kernel("0.4ns * 10 + 0.3ns")).makespan_ns == 4
