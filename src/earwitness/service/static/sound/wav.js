// Recorded samples as a WAV file, which loses nothing to a codec.

/** `chunks` are Int16Arrays of one channel. */
export function wavFile(chunks, rate, name) {
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const long = (...values) => Uint32Array.from(values);
  const short = (...values) => Uint16Array.from(values);
  const format = [long(16), short(1, 1), long(rate, 2 * rate), short(2, 16)];
  const header = ["RIFF", long(36 + bytes), "WAVEfmt ", ...format, "data", long(bytes)];
  return new File([...header, ...chunks], name, { type: "audio/wav" });
}
