"""What the nodes' programs share: starting, logging and ending."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import Executor, MultiThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.sources.ros.listening import as_parameters

_CLOCK_PACE_S = 0.004


class _Rosout(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        text = as_parameters(self.format(record))
        if record.levelno >= logging.ERROR:
            self._logger.error(text)
        elif record.levelno >= logging.WARNING:
            self._logger.warning(text)
        else:
            self._logger.info(text)


def log_through(node: Node) -> None:
    """Send the library's messages to a node's logger."""
    log = logging.getLogger("memory_nodes")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_Rosout(node)], False


@contextmanager
def program() -> Iterator[threading.Event]:
    """Gives an event that Ctrl-C and SIGTERM set. ROS outlives it, so that a node can still stop the robot and save."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    except SpatialMemoryError as error:
        sys.exit(f"error: {as_parameters(str(error))}")
    finally:
        rclpy.try_shutdown()


@contextmanager
def spinning(node: Node, executor: Executor | None = None) -> Iterator[None]:
    """Serve a node's callbacks on other threads."""
    chosen, done = executor or MultiThreadedExecutor(6), threading.Event()
    chosen.add_node(node)

    def spin() -> None:
        while not done.is_set():
            try:
                chosen.spin_once(timeout_sec=None)
            except Exception:
                logging.getLogger("memory_nodes").exception("Unexpected failure.")
                done.wait(0.5)
            if node.get_clock().ros_time_is_active:  # A simulator's /clock may tick a thousand times a second.
                time.sleep(_CLOCK_PACE_S)

    thread = threading.Thread(target=spin, name=node.get_name(), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        node.create_guard_condition(lambda: None).trigger()
        thread.join()
        chosen.shutdown(timeout_sec=5)
