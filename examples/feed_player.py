"""Drive one viewer's timeline with feed commands: python feed_player.py ws://127.0.0.1:8765/feed anna"""

import json
import sys
import time

from websockets.sync.client import connect

url, viewer = sys.argv[1:]


def tell(action, **fields):
    feed.send(json.dumps({"type": "playback", "id": 1, "viewer": viewer, "action": action, **fields}))
    while not (replies := [m for m in json.loads(feed.recv()) if m["type"] == "reply"]):
        pass
    if not replies[0]["ok"]:
        sys.exit(replies[0]["text"])
    time.sleep(0.3)  # your player shows the video here


with connect(url + ("&" if "?" in url else "?") + "types=reply", proxy=None) as feed:
    tell("start", stimulus="trailer", fps=25, size=[640, 360], rect="fit")
    tell("pause")
    tell("seek", position=12.5)
    tell("resume")
    tell("stop")
