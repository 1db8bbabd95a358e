import pytest
import torch

from kvqa.reasoning.stepwise.xnm import MODULES, Stack, execute, possible

FIRST, ATTENDED, RELATED = torch.tensor([0.9, 0.8, 0.1]), torch.tensor([1, 0.3, 0.4]), torch.tensor([0.0, 0, 1])


def run(*layout):
    """Each step is a module's name, or several that share the step equally."""
    stack = Stack.of(FIRST)
    for step in layout:
        weights = torch.tensor([name in step.split() for name in MODULES]) / len(step.split())
        stack = execute(stack, weights.expand(3, -1), ATTENDED, RELATED)
    return stack


@pytest.mark.parametrize(
    ("layout", "top", "place"),
    [
        (["Attend"], [1, 0.3, 0.4], 1),
        (["Relate"], [0, 0, 1], 0),
        (["Attend", "And"], [0.9, 0.3, 0.1], 0),
        (["Attend", "Or"], [1, 0.8, 0.4], 0),
        (["Attend", "Not", "And"], [0, 0.7, 0.1], 0),
        (["Attend", "Attend", "Relate", "Or", "And"], [0.9, 0.3, 0.1], 0),
        (["Attend", "Compare", "Exist", "Describe"], [1, 0.3, 0.4], 1),
        (["Relate Not"], [0.05, 0.1, 0.95], 0),
    ],
)
def test_a_layout_runs_as_a_stack_program(layout, top, place):
    stack = run(*layout)
    assert stack.top().tolist() == pytest.approx(top, abs=1e-3)
    assert stack.pointer[0, place] > 0.999


def test_modules_that_would_overflow_or_underflow_are_ruled_out():
    banned = [{name for name, can in zip(MODULES, row, strict=True) if not can} for row in possible(torch.eye(3))]
    assert banned == [{"And", "Or", "Compare"}, set(), {"Attend"}]
