"""Play videos in PsychoPy, and drive streamgaze's timeline with LSL markers.

Start `streamgaze run lsl://` with your screen's geometry, and then:

    python psychopy_player.py first.mp4 second.mp4

Space pauses and resumes, Home goes back to the start, and N goes on to the next video.
"""

import json
import sys
from pathlib import Path

import pylsl
from psychopy import core, event, visual

outlet = pylsl.StreamOutlet(pylsl.StreamInfo("player", "Markers", 1, 0, "string", "streamgaze-player"))
if not outlet.wait_for_consumers(30):
    sys.exit("Nothing reads the markers: start streamgaze first.")
window = visual.Window(fullscr=True, color="black", units="pix")


def tell(action, **fields):
    """The marker goes out at the next flip, when the screen really changes."""
    window.callOnFlip(outlet.push_sample, ["streamgaze:" + json.dumps({"action": action, **fields})])


for file in sys.argv[1:]:
    movie = visual.MovieStim(window, file, units="pix")
    size = [int(side) for side in movie.videoSize]
    movie.size = size  # at its own size, in the middle of the screen
    movie.play()
    playing, keys = True, []
    tell("start", stimulus=Path(file).stem, fps=float(movie.frameRate), size=size, rect="centre")
    while not movie.isFinished and "n" not in keys:
        movie.draw()
        window.flip()
        keys = event.getKeys()
        if "space" in keys:
            playing = not playing
            (movie.play if playing else movie.pause)()
            tell("resume" if playing else "pause")
        if "home" in keys:
            movie.seek(0)
            tell("seek", position=0)
    tell("stop")
    window.flip()
    movie.stop()

core.wait(1)  # for the last marker to leave
window.close()
