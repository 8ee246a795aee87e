"""An action client that can be used while another thread spins its node."""

import threading
from typing import Any

from rclpy import action


class ActionClient(action.ActionClient):
    """rclpy notes a request only after it has sent it, and drops a reply that comes in between.

    A goal would then run with no handle to cancel it by. So no reply is taken while a request is being made.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._requesting = threading.RLock()
        super().__init__(*arguments, **options)

    def take_data(self) -> Any:
        """Called by the executor."""
        with self._requesting:
            return super().take_data()

    def send_goal_async(self, *arguments: Any, **options: Any) -> Any:
        """As rclpy's."""
        with self._requesting:
            return super().send_goal_async(*arguments, **options)

    def _get_result_async(self, goal_handle: Any) -> Any:
        with self._requesting:
            return super()._get_result_async(goal_handle)

    def _cancel_goal_async(self, goal_handle: Any) -> Any:
        with self._requesting:
            return super()._cancel_goal_async(goal_handle)
