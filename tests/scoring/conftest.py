import pytest


@pytest.fixture(autouse=True)
def sharing_slides(drawn_slides):
    """Most of these tests score the same first cases."""
