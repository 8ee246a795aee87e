import cv2
import numpy as np
import pytest

from memory_nodes import Settings
from memory_nodes.models.captioners import load_captioner


@pytest.mark.slow
def test_the_local_captioner_reads_what_is_written_on_a_thing():
    picture = np.full((200, 300, 3), (200, 20, 20), np.uint8)
    cv2.putText(picture, "STOP", (25, 130), cv2.FONT_HERSHEY_SIMPLEX, 3, (255, 255, 255), 9)
    assert "stop" in load_captioner(Settings()).describe(picture, "What is written here?").lower()
