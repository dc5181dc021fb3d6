const TIMEOUT_MS = 3000;
const RETRY_MS = 1000;

// One request at a time, so a slow browser skips ahead and nothing queues. A hidden tab asks for nothing.
export async function poll(path, intervalMs, use, fail = () => {}) {
  for (;;) {
    await new Promise(requestAnimationFrame);
    let dueMs = performance.now() + intervalMs;
    try {
      // From the origin, because fetch refuses a path that would inherit a password from the page's address.
      const response = await fetch(location.origin + path, {
        headers: { "X-Requested-With": "fetch" },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) throw new Error(path, { cause: response.status });
      await use(response);
    } catch (error) {
      fail(error.cause);
      dueMs += RETRY_MS;
    }
    await new Promise((resume) => setTimeout(resume, dueMs - performance.now()));
  }
}

// With no picture the canvas is cleared: the last visitor's face must not stay on the screen.
export function pollPicture(path, intervalMs, canvas) {
  const context = canvas.getContext("bitmaprenderer");
  const clear = () => context.transferFromImageBitmap(null);
  const draw = async (response) => {
    const jpeg = await response.blob();
    if (!jpeg.size) return clear();
    const picture = await createImageBitmap(jpeg);
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
    }
    context.transferFromImageBitmap(picture);
  };
  poll(path, intervalMs, draw, clear);
}
