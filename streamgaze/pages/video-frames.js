// Which frame a video really shows.

const GRACE_MS = 100;

/** Calls back with each new frame's time in the video, and when it is on the screen by `performance.now`. */
export function followFrames(video, onFrame) {
  let told = false;
  const presented = (_, { mediaTime, expectedDisplayTime }) => {
    told = true;
    video.requestVideoFrameCallback(presented);
    onFrame(mediaTime, expectedDisplayTime);
  };
  video.requestVideoFrameCallback(presented);

  // Now and then Chromium gives no callback for a seek while paused.
  const look = () => {
    if (told || !video.paused || video.seeking || video.readyState < video.HAVE_CURRENT_DATA) return;
    const held = new VideoFrame(video);
    onFrame(held.timestamp / 1e6, performance.now());
    held.close();
  };
  video.addEventListener("seeked", () => {
    told = false; // an earlier one may have been for the frame before
    setTimeout(look, GRACE_MS);
  });
}
