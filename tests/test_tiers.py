import subprocess
from contextlib import contextmanager

import pytest

from commands import json_lines, tingchao
from rigs.fake_http import fake_server
from rigs.processes import Server, free_port, wait_for
from tiers import starts_a_process


@contextmanager
def through_a_helper():
    yield [lambda: tingchao("--help")]


def in_this_process():
    return in_this_process, fake_server, free_port, json_lines, wait_for


@pytest.fixture
def a_command():
    return subprocess.run


@pytest.mark.smoke
def test_a_process_is_found_behind_helpers_and_base_classes():
    assert starts_a_process(lambda: through_a_helper())
    assert starts_a_process(lambda: Server())
    assert not starts_a_process(in_this_process)


@pytest.mark.smoke
def test_a_fixture_that_could_start_one_marks_its_test(request, a_command):
    assert request.node.get_closest_marker("integration")


def test_a_plain_test_has_no_mark(request):
    assert not list(request.node.iter_markers())
