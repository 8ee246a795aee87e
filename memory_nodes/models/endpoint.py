"""The user's own OpenAI-compatible server. Nothing is sent to one unless its address is set."""

import os
from typing import Any

from memory_nodes.errors import ModelError

KEY_VARIABLE = "SPATIAL_MEMORY_API_KEY"
_TIMEOUT_S = (5, 60)


class Endpoint:
    """`url` is the part before /chat/completions."""

    def __init__(self, url: str, model: str) -> None:
        self._url, self._model = f"{url.rstrip('/')}/chat/completions", model

    def chat(self, messages: list[dict[str, Any]], most_tokens: int, as_json: bool = False) -> str:
        """The reply's text. Raises ModelError, whose message holds neither the address nor the key."""
        import requests

        body: dict[str, Any] = {"model": self._model, "messages": messages, "max_tokens": most_tokens, "temperature": 0}
        body |= {"response_format": {"type": "json_object"}} if as_json else {}
        headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get(KEY_VARIABLE, "").strip()) else {}
        try:
            reply = requests.post(self._url, json=body, headers=headers, timeout=_TIMEOUT_S, allow_redirects=False)
            if reply.status_code != 200:
                raise ModelError(f"The model's server answered {reply.status_code}. Check its address, model and key.")
            return str(reply.json()["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError("The model's server did not give a chat completion. Check its address.") from error
        except OSError as error:
            raise ModelError(f"The model's server cannot be reached ({type(error).__name__}).") from error
