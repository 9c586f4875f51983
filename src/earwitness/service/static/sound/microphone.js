// The microphone, as chunks of 16-bit samples at the device's own rate.

import { Problem } from "../base/problems.js";

// These filters are made for calls, and change the voice that is to be measured.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const CAUSES = { NotAllowedError: "microphone_refused", NotFoundError: "microphone_missing" };

/**
 * Gives {rate, close}. `onChunk` gets an Int16Array ten times a second. `onLost` is called when
 * the device goes away or the user leaves the screen: nothing may listen unseen.
 */
export async function openMicrophone({ onChunk, onLost, signal }) {
  if (!navigator.mediaDevices) throw new Problem("microphone_insecure");
  const context = new AudioContext({ latencyHint: "playback" }); // A busy device drops less.
  const watching = new AbortController();
  let stream, capture;
  let left = false;

  function close() {
    if (watching.signal.aborted) return;
    watching.abort();
    if (capture) capture.port.onmessage = null;
    for (const track of stream?.getTracks() ?? []) track.stop();
    context.close();
  }

  addEventListener("screenchange", () => (left = true), watching);
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
  } catch (error) {
    close();
    throw new Problem(CAUSES[error.name] ?? "microphone_failed");
  }
  if (left || signal.aborted) {
    close();
    throw new DOMException("The microphone is no longer wanted", "AbortError");
  }
  const mono = { channelCount: 1, channelCountMode: "explicit" };
  capture = new AudioWorkletNode(context, "capture", mono);
  capture.port.onmessage = ({ data }) => onChunk(data);
  // Its output is silent, but a browser need not run a node that leads nowhere.
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
  stream.getTracks()[0].addEventListener("ended", onLost, watching);
  addEventListener("screenchange", onLost, watching);
  return { rate: context.sampleRate, close };
}
