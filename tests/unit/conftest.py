import contextlib

import pytest

from tests.support.cloud import in_process_cloud
from tests.support.lifecycle import start_cloud
from tests.support.targets import every_target


@pytest.fixture
def make_cloud(tmp_path_factory):
    """make_cloud(scenario) starts a Cloud; calling it again replaces the last one."""
    with contextlib.ExitStack() as stack:

        def make(scenario):
            stack.close()
            return stack.enter_context(in_process_cloud(tmp_path_factory.mktemp("sandbox"), scenario))

        yield make


@pytest.fixture(params=every_target(), ids=lambda target: target.role)
def target(request):
    """Each HTTPS role in turn."""
    return request.param


@pytest.fixture
def start(make_cloud, target):
    """start(*records) starts a Cloud with the target, and the suites' zone with these records."""
    return lambda *records, dns="azure": start_cloud(make_cloud, target, records, dns)
