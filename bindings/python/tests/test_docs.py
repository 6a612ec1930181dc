import ast
import doctest
import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy
import pytest

import mirlin
import numeric_jit


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_package_is_the_installed_one_and_needs_nothing_else(checkout):
    installed = Path(mirlin.__file__).parent
    assert not installed.is_relative_to(checkout)
    core = "_core.pyd" if sys.platform == "win32" else "_core.abi3.so"
    assert (installed / core).exists() and (installed / "py.typed").exists()
    program = f"import sys; sys.path.append({str(installed.parent)!r}); import mirlin; mirlin.Jit()"
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)


def test_every_public_name_is_exported_and_has_a_docstring():
    assert set(mirlin._core.__all__) <= set(mirlin.__all__)
    for name in mirlin.__all__:
        thing = getattr(mirlin, name)
        if inspect.isclass(thing) or inspect.isfunction(thing):
            members = [member for key, member in vars(thing).items() if not key.startswith("_")]
            assert all(described.__doc__ for described in [thing, *members]), name


def test_the_example_in_the_packages_docstring():
    assert doctest.testmod(mirlin) == (0, 5)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_a_page_run(checkout, page):
    assert blocks(checkout / page)
    exec("\n".join(blocks(checkout / page)), {})


def test_the_tutorial_quotes_its_program_which_runs(checkout):
    program = Path(numeric_jit.__file__)
    source = program.read_text()
    quoted = blocks(checkout / "docs/python-tutorial.md")
    assert len(quoted) >= 5
    for block in quoted:
        assert block in source or textwrap.indent(block, "    ") in source, block
    assert subprocess.check_output([sys.executable, program], text=True) == "13.0 111\n"


def mixed(values: numeric_jit.Floats, count: int, divisor: int) -> float:
    total = 0.0
    for i in range(count):
        if i % divisor == 0:
            values[i] = -i // divisor
        elif values[i] > 2:
            return total
        total += values[i] / 2
    return -total


@pytest.mark.parametrize(("count", "divisor"), [(0, 1), (3, 2), (8, -3), (8, 1)])
def test_its_code_does_what_python_does(jit, count, divisor):
    definition = numeric_jit.definition_of(mixed)
    definition.args.args[0].annotation = ast.Name("Floats")
    ours, theirs = numpy.linspace(0, 3, 8), numpy.linspace(0, 3, 8)
    assert numeric_jit.compile_definition(definition, jit)(ours, count, divisor) == mixed(theirs, count, divisor)
    assert ours.tolist() == theirs.tolist()
