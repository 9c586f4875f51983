// An audio worklet that hands the microphone's samples to the page, as 16-bit PCM.

const CHUNK = Math.round(sampleRate / 10);

class Capture extends AudioWorkletProcessor {
  chunk = new Int16Array(CHUNK);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.chunk[this.filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
      if (this.filled === CHUNK) {
        this.port.postMessage(this.chunk);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
