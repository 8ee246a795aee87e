import os

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions

from test.ros.rig import Rig


@pytest.fixture(scope="session", autouse=True)
def _private_network():
    if "SPATIAL_MEMORY_WORKSPACE" not in os.environ:
        pytest.exit("These tests need a network of their own. Run them with `make test-ros`.", 1)


@pytest.fixture
def ros():
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.try_shutdown()


@pytest.fixture
def rig(ros, tmp_path):
    with Rig(tmp_path) as rig:
        yield rig
    log = rig.log if (tmp_path / "log.txt").exists() else ""
    print(log)
    assert "Traceback" not in log
