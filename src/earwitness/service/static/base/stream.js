// The server's WebSocket: samples go in, and verdicts come out.

import { Problem } from "./problems.js";
import { token } from "./token.js";

/**
 * Gives {send, stop, ended}. `speaker` is a name, or null to identify. `ended` is fulfilled after
 * the last update, or rejected with the cause of an early end.
 */
export function openStream({ speaker, rate, onUpdate }) {
  const socket = new WebSocket(new URL("v1/stream", location.href).href.replace(/^http/, "ws"));
  let waiting = [JSON.stringify({ token: token(), speaker, encoding: "s16le", rate })];

  function send(data) {
    if (waiting) waiting.push(data);
    else if (socket.readyState === WebSocket.OPEN) socket.send(data);
  }

  socket.onopen = () => {
    for (const data of waiting) socket.send(data);
    waiting = null;
  };
  const ended = new Promise((resolve, reject) => {
    socket.onclose = () => reject(new Problem("unreachable"));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.error) reject(new Problem(message.error.code, message.error.message));
      else if (message.event === "end") resolve();
      else if (message.decision) onUpdate(message);
    };
  });
  return { send, stop: () => send(JSON.stringify({ event: "stop" })), ended };
}
