import pytest

from support.project import Project


@pytest.fixture
def p():
    """A workspace with a home and a store of its own."""
    project = Project()
    yield project
    project.close()
