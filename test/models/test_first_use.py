"""From an empty home to a cached network, against a hub on the loopback interface."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from memory_nodes.errors import ModelError
from memory_nodes.models.loading import load_encoder
from memory_nodes.settings import ModelSettings
from test.models.conftest import python

NAME, COMMIT = "someone/tiny-siglip", "1" * 40

# Python runs this in every process, so in the converter too. It records each use of the network, and lets none out.
WATCHER = """
import os, sys

def watch(event, arguments):
    uses = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname", "urllib.Request")
    if event in uses or (event == "import" and arguments[0].startswith("openvino_telemetry.")):
        with open(os.environ["WATCH_LOG"], "a") as log:
            print(event, arguments, file=log)
        if "127.0.0.1" not in repr(arguments):
            raise OSError("no network")

sys.addaudithook(watch)
"""

USE = """
import numpy as np
from memory_nodes.errors import ModelError
from memory_nodes.models.loading import ModelSettings, load_encoder
try:
    encoder = load_encoder(ModelSettings(device="cpu", encoder_weights={!r}))
    print(encoder.name, encoder.embed_images([np.eye(3, dtype=np.uint8)[None]]) @ encoder.embed_texts(["mug"]).T)
except ModelError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def hub(tiny_siglip):
    files = {path.name: path.read_bytes() for path in tiny_siglip.iterdir()}
    digests = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            name, status, headers = self.path.split("?")[0].rpartition("/")[2], 200, {"X-Repo-Commit": COMMIT}
            if NAME not in self.path:
                status, headers, body = 404, {"X-Error-Code": "RepoNotFound"}, b""
            elif "/tree/" in self.path:
                tree = [{"type": "file", "path": n, "size": len(files[n]), "oid": digests[n]} for n in files]
                body = json.dumps(tree).encode()
            elif self.path.startswith("/api/"):
                body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}).encode()
            else:
                body, headers["ETag"] = files[name], digests[name]
            self.send_response(status)
            for header in (headers | {"Content-Length": len(body)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def new_user(home, hub):
    """The environment of someone who has opted out of nothing. CI=true alone would silence OpenVINO."""
    (home / "sitecustomize.py").write_text(WATCHER)
    kept = {"PATH", "LD_LIBRARY_PATH", "LANG"}
    cleared = {name: None for name in os.environ if name not in kept}
    return cleared | {"HOME": home, "PYTHONPATH": home, "WATCH_LOG": home / "network.log", "HF_ENDPOINT": hub}


def network_uses(env):
    """What was recorded since the last call."""
    log = env["WATCH_LOG"]
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


@pytest.fixture(scope="module")
def first(hub, tmp_path_factory):
    env = new_user(tmp_path_factory.mktemp("home"), hub)
    done = python(USE.format(NAME), env)
    return SimpleNamespace(env=env, done=done, uses=network_uses(env), cache=env["HOME"] / ".cache" / "spatial-memory")


def test_first_use_is_quiet_and_talks_to_the_hub_alone(first):
    assert first.done.stdout.startswith(f"{NAME} [[")
    assert first.done.stderr == ""
    assert first.uses
    assert [use for use in first.uses if "127.0.0.1" not in use] == []
    assert not (first.env["HOME"] / "intel").exists()


def test_once_cached_no_socket_is_used(first):
    assert python(USE.format(NAME), first.env).stdout == first.done.stdout
    assert network_uses(first.env) == []


def test_a_mirrors_endless_timeouts_do_not_stop_the_download(hub, tmp_path):
    endless = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), 1_500_000_000)
    env = new_user(tmp_path, hub) | endless
    code = f"from memory_nodes.models.weights import find_weights; print(find_weights('siglip', {NAME!r}).name)"
    assert python(code, env).stdout.strip() == COMMIT


@pytest.mark.slow
def test_converting_again_uses_no_socket_and_gives_the_same_network(first, tmp_path):
    assert python(USE.format(NAME), first.env | {"SPATIAL_MEMORY_CACHE": tmp_path}).stdout == first.done.stdout
    assert list(tmp_path.glob("*/image.bin"))
    assert network_uses(first.env) == []


@pytest.mark.parametrize(
    ("name", "env", "cause"),
    [
        ("someone/missing", {}, "no such model"),
        ("someone/a--b", {}, "repo_id"),
        (NAME, {"HF_HUB_OFFLINE": 1}, "offline"),
    ],
)
def test_weights_that_cannot_be_downloaded_give_one_line(hub, tmp_path, name, env, cause):
    done = python(USE.format(name), new_user(tmp_path, hub) | env)
    [line] = done.stdout.splitlines()
    assert cause in line.lower()
    assert "give a folder" in line
    assert done.stderr == ""


@pytest.mark.parametrize("name", ["facts.json", "tokenizer.json", "text.xml", "text.bin"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-3] + b"bad"])
def test_a_damaged_cache_names_the_folder_to_delete(first, cache, name, damage, capfd):
    shutil.copytree(first.cache, cache)
    [path] = cache.glob(f"*/{name}")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match="Delete that folder") as raised:
        load_encoder(ModelSettings(device="cpu", encoder_weights=NAME)).embed_texts(["mug"])
    assert str(path.parent) in str(raised.value)
    assert capfd.readouterr() == ("", "")
