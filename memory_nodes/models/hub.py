"""The settings of the hub's client. Only this process and its children are affected."""

import os

_LONGEST_WAIT_S = 86_400


def set_up_hub() -> None:
    """Call this before any use of the client. It switches off the usage reports, and bounds the timeouts."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Mirrors advise timeouts of decades, and the client's connect overflows beyond 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_WAIT_S)
