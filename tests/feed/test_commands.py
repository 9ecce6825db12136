import http.client
import json
from urllib.parse import urlsplit

import pytest
from product import GEOMETRY, Running, scanpath, streamgaze, table, write_audience
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


class Client:
    def __init__(self, socket):
        self.socket, self.seen, self._read = socket, [], 0

    def until(self, kind, test=lambda message: True):
        while True:
            for message in self.seen[self._read :]:
                self._read += 1
                if message["type"] == kind and test(message):
                    return message
            self.seen += json.loads(self.socket.recv(30))

    def ask(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, "id": len(self.seen), **fields}))
        return self.until("reply")


def client(url, **options):
    return connect(url, proxy=None, max_size=None, max_queue=None, close_timeout=0, **options)


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = write_audience(tmp_path_factory.mktemp("files"), a=scanpath(600), b=scanpath(100, 1))
    with Running("run", folder, *GEOMETRY, "--fps", "25") as product:
        yield product


def test_a_replay_can_be_moved_paused_and_clustered_anew(replay):
    with client(replay.url) as socket:
        feed = Client(socket)
        socket.send(json.dumps({"type": "replay", "position": 400, "speed": 8}))
        feed.until("reset")
        assert 400 <= feed.until("gaze")["t"] < 403
        frame = feed.until("frame")
        assert (frame["frame"], frame["enrolled"]) == (10_000, 2)
        feed.until("clusters", lambda message: message["saccades"] > 5)
        assert feed.ask("replay", playing=False)["ok"]
        socket.send(json.dumps({"type": "configure", "clusters": {"min_size": 1000}}))
        assert feed.until("settings")["settings"]["clusters"]["min_size"] == 1000
        feed.until("clusters", lambda message: not message["clusters"])
        socket.send(json.dumps({"type": "marker", "text": "<b>"}))
        assert feed.until("marker")["t"] > 400
        before = len(feed.seen)
        assert feed.ask("history")["ok"]
        assert frame in feed.seen[before:] and "gaze" not in {
            message["type"] for message in feed.seen[before:]
        }


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("not json", "JSON object"),
        ("[" * 50_000, "JSON object"),
        ('{"type": "marker", "text": ' + "[" * 30_000 + "]" * 30_000 + "}", "JSON object"),
        ('{"type": "shown"}', "takes the commands"),
        ('{"type": "replay", "speed": -1}', "speed"),
        ('{"type": "configure", "clusters": {"windw_s": 1}}', "window_s"),
        ('{"type": "playback", "action": "pause"}', "no live source"),
    ],
    ids=range(7),
)
def test_a_bad_command_is_refused_in_words(replay, command, cause):
    with client(replay.url + "?types=marker") as socket:
        socket.send(command)
        reply = Client(socket).until("reply")
        assert not reply["ok"] and cause in reply["text"]


def test_a_flood_of_commands_is_refused(replay):
    with client(replay.url + "?types=marker") as socket:
        for _ in range(2000):
            socket.send('{"type": "ping"}')
        assert "Too many" in Client(socket).until("reply", lambda reply: not reply["ok"])["text"]


def test_only_the_pages_are_served_and_only_to_their_own_site(replay):
    assert get(replay.url, "/")[0] == get(replay.url, "/watch")[0] == 200
    for path in (
        "/stimulus",
        "/pages/__init__.py",
        "/pages/../settings.py",
        "/pages/%2e%2e/errors.py",
        "//etc",
    ):
        assert get(replay.url, path)[0] == 404
    assert get(replay.url, "/", Host="example.org")[0] == 403
    with pytest.raises(InvalidStatus):
        client(replay.url, origin="http://example.org")


def test_off_loopback_a_participants_link_opens_their_player_alone():
    # 127.1 is loopback to the system, but not by its spelling, so the rules for other addresses apply.
    with Running("run", "pointer://", *GEOMETRY, "--no-record", "--host", "127.1") as product:
        base = product.url.partition("/feed")[0]
        with client(product.url) as socket:
            experimenter = Client(socket)
            query = urlsplit(experimenter.ask("link", viewer="anna")["text"]).query
            for path in (
                "/feed",
                f"/feed?{query}",
                "/feed/watch",
                f"/feed/watch?{query.replace('anna', 'ben')}",
            ):
                with pytest.raises(InvalidStatus):
                    client(base + path)
            assert [get(base, path)[0] for path in ("/", f"/?{query}", "/watch", f"/watch?{query}")] == [
                403
            ] * 3 + [200]
            with client(f"{base}/feed/watch?{query}&types=gaze") as page:
                anna = Client(page)
                assert not anna.ask("watch", playing=True)["ok"] and not anna.ask("history")["ok"]
                assert anna.ask("pointer", screen=[800, 600], samples=[[anna.ask("ping")["t"], 0.5, 0.25]])[
                    "ok"
                ]
                assert experimenter.until("gaze")["viewer"] == "anna"
                experimenter.ask("watch", playing=True, viewer="ben")
                experimenter.ask("watch", position=3)
                assert anna.until("programme")["position"] == 3
                assert {message["type"] for message in anna.seen} == {"session", "reply", "programme"}


def test_a_driven_session_with_a_cohort_is_recorded_whole(tmp_path):
    cohort = write_audience(tmp_path / "cohort", anna=scanpath(3))
    flags = ("--fps", "10", "--cohort", cohort, "--record", tmp_path / "r.mcap")
    with Running("run", "pointer://", *GEOMETRY, *flags) as product, client(product.url) as socket:
        with client(product.url + "/watch?viewer=anna") as page:
            feed, anna = Client(socket), Client(page)
            start = anna.ask("ping")["t"]
            samples = [[start + k / 100, 0.5, 0.5] for k in range(300)]
            assert anna.ask("pointer", screen=[1280, 720], samples=samples[:100])["ok"]
            assert feed.ask("marker", text="streamgaze:start", t=start + 1.5)["ok"]
            assert feed.ask("playback", action="pause", t=start + 2.5)["ok"]
            assert feed.ask("configure", clusters={"directed": False})["ok"]
            assert anna.ask("pointer", screen=[1280, 720], samples=samples[100:])["ok"]
        product.interrupt()
        feed.until("end")
        assert product.wait() == 0
    sent = {m["frame"]: m["viewers"] for m in feed.seen if m["type"] == "frame"}
    assert sent[2] == 2 and sent[21] == 1
    streamgaze("analyze", tmp_path / "r.mcap", "--as-live", "--out", tmp_path / "live")
    assert {int(row["frame"]): int(row["viewers"]) for row in table(tmp_path / "live", "frames")} == sent
    assert "directed = false" in (tmp_path / "live" / "settings.toml").read_text()
    streamgaze("analyze", tmp_path / "r.mcap", "--out", tmp_path / "own")
    assert [(row["frame"], row["x"]) for row in table(tmp_path / "own", "frames")] == [
        (str(k), "640.0") for k in range(10)
    ]
