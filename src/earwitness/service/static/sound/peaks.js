// The outline of a recording's waveform.

const STEPS = 1200;
// A browser decodes a file whole, at up to 23 MB a minute.
const LONGEST_SECONDS = 20 * 60;
const LARGEST_UNTIMED_BYTES = 5e6;

/** Peak levels from 0 to 1 at even steps, or null if the file is too long or cannot be decoded. */
export async function peaksOf(file, seconds) {
  const timed = Number.isFinite(seconds);
  if (timed ? seconds > LONGEST_SECONDS : file.size > LARGEST_UNTIMED_BYTES) return null;
  let sound;
  try {
    sound = await new OfflineAudioContext(1, 1, 8000).decodeAudioData(await file.arrayBuffer());
  } catch {
    return null;
  }
  const peaks = new Float32Array(STEPS);
  for (let channel = 0; channel < sound.numberOfChannels; channel++) {
    sound.getChannelData(channel).forEach((sample, index) => {
      const step = Math.floor((index * STEPS) / sound.length);
      peaks[step] = Math.max(peaks[step], Math.abs(sample));
    });
  }
  const top = Math.max(...peaks) || 1;
  return peaks.map((peak) => peak / top);
}
