from pathlib import Path

import pytest

import mirlin

CHECKOUT = Path(__file__).resolve().parents[3]


@pytest.fixture(params=[0, 2, 3])
def jit(request):
    return mirlin.Jit(opt_level=request.param, verify=True)


@pytest.fixture
def module():
    return mirlin.Module()


@pytest.fixture
def checkout():
    return CHECKOUT
