// What went wrong, in words for somebody who did not read the manual.

/** A failure with a code: one of the server's, or one of the page's own below. */
export class Problem extends Error {
  constructor(code, message = "", details = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

const WORDS = {
  no_speech: "No speech was found. Try a recording in which somebody talks clearly.",
  too_little_speech: "There is too little speech to go on. A few sentences are enough.",
  empty_audio: "This recording is empty.",
  not_audio: "No sound could be read from this file. Choose an audio or video recording.",
  unsupported_audio: "This kind of audio cannot be read. Try saving it as WAV or MP3.",
  damaged_audio: "This recording is damaged or cut short.",
  needs_encoding: "This file does not say how its sound is stored. Save it as WAV first.",
  too_large: "This file is too large for the server. Try a shorter part of it, or an MP3.",
  too_long: "This recording is too long for the server. Try a shorter part of it.",
  several_voices: "More than one person speaks. Choose the voice that you mean.",
  different_voice: "This does not sound like the same person as their other recordings.",
  bad_name: "That name cannot be used.",
  unknown_name: "That person is no longer enrolled.",
  empty_store: "Nobody is enrolled yet.",
  busy: "The server is busy. Try again in a moment.",
  too_many_streams: "The server is listening to too many people. Try again in a moment.",
  idle: "The server stopped waiting, because nothing reached it for a while.",
  unreachable: "The server did not answer. Check that Earwitness is still running.",
  microphone_refused:
    "The microphone is blocked. Allow it in this site's settings, beside the address bar, and try again.",
  microphone_missing: "No microphone was found. Connect one and try again.",
  microphone_failed: "The microphone could not be started. Another program may be using it.",
  microphone_insecure:
    "Browsers allow the microphone only on a secure (https) address, or on the computer that runs Earwitness.",
};
const WORTH_RETRYING = ["busy", "idle", "store_busy", "unreachable"];

/** A sentence for the user, the server's own account, and whether the same request may yet work. */
export function explain(error) {
  return {
    sentence: WORDS[error.code] ?? "That did not work.",
    detail: error.message,
    passing: WORTH_RETRYING.includes(error.code),
  };
}
