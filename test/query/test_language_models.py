"""The optional models. The endpoint is a real HTTP server with scripted replies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memory_nodes import LanguageSettings, Settings, SpatialMemory
from memory_nodes.errors import ModelError

ODD = "whereabouts might one rummage for the crimson vessel"


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            served.requests.append((self.path, self.headers["Authorization"], body))
            self.send_response(served.code)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": served.reply}}]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.code, served.reply = [], 200, ""
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def linked(memory, server, monkeypatch):
    monkeypatch.setenv("SPATIAL_MEMORY_API_KEY", "sesame")
    url = f"http://127.0.0.1:{server.server_port}/v1/"
    memory.close()
    language = LanguageSettings(language_url=url, language_model="tiny", captioner="endpoint")
    with SpatialMemory(memory.path, Settings(language=language), write=True) as opened:
        yield opened


def test_only_a_question_that_the_parser_cannot_read_is_sent(linked, server):
    assert linked.ask("where is the red mug").status == "answered"
    assert server.requests == []
    server.reply = '```json\n{"thing": "red mug"}\n```'
    answer = linked.ask(ODD)
    assert (answer.status, answer.query.thing, answer.matches[0].colour) == ("answered", "red mug", "red")
    ((path, key, body),) = server.requests
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer sesame", "tiny")
    assert body["messages"][1] == {"role": "user", "content": ODD}
    assert "backpack" not in json.dumps(body)


@pytest.mark.parametrize(
    ("code", "reply", "cause"),
    [
        (200, "It is on the table.", "refused"),
        (200, '{"asks": "forget"}', "asks"),
        (200, '{"object_id": "1"}', "id"),
        (401, "", "401"),
    ],
)
def test_a_bad_reading_is_refused_and_said(linked, server, code, reply, cause):
    server.code, server.reply = code, reply
    answer = linked.ask(ODD)
    assert answer.status == "unclear"
    assert cause in answer.text
    assert "sesame" not in answer.text


def test_captions_are_kept_apart_from_sentences_and_searched(linked, server):
    server.reply = "A zebra\x1b print\non it. And more."
    count = len(list(linked.caption()))
    assert (
        count
        == len(server.requests)
        == sum(span.kind == "resting" for o in linked.objects() for span in linked.history(o.id))
    )
    assert list(linked.caption()) == []
    span = linked.history(linked.identify("book"))[0]
    assert [(caption.text, caption.source) for caption in span.captions] == [("A zebra print on it.", "tiny")]
    assert "zebra" not in span.text
    assert server.requests[0][2]["messages"][0]["content"][1]["image_url"]["url"].startswith(
        "data:image/jpeg;base64,/9j/"
    )
    assert linked.ask("where is the zebra book", thorough=False).matches[0].label == "book"


def test_a_captioner_that_fails_writes_nothing(linked, server):
    server.code = 500
    with pytest.raises(ModelError, match="500"):
        list(linked.caption())
    assert linked.uncaptioned() is not None
