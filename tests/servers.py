"""Marks for tests that need a real server, so that a skip names what is missing."""

import pytest

from tools.servers import program


def needs(name):
    return pytest.mark.skipif(not program(name), reason=f"{name} is not installed")
