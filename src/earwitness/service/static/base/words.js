// Times, amounts and voices as text.

/** 75.3 is "1:15", or "1:15.3" with tenths. */
export function clock(seconds, { tenths = false } = {}) {
  const total = tenths ? Math.round(seconds * 10) : Math.floor(seconds) * 10;
  const [hours, minutes, rest] = [total / 36000, (total / 600) % 60, (total / 10) % 60].map(
    Math.floor,
  );
  const two = (number) => String(number).padStart(2, "0");
  const start = hours ? `${hours}:${two(minutes)}` : minutes;
  return `${start}:${two(rest)}${tenths ? `.${total % 10}` : ""}`;
}

/** The seconds in "75.3", "75,3" or "1:15.3", or NaN. */
export function parseClock(text) {
  if (!/^\d+(:[0-5]?\d){0,2}([.,]\d*)?$/.test(text.trim())) return NaN;
  return text
    .replace(",", ".")
    .split(":")
    .reduce((sum, part) => sum * 60 + Number(part), 0);
}

export function amount(seconds) {
  const whole = Math.round(seconds);
  if (whole < 100) return `${whole} s`;
  return whole < 6000 ? `${Math.round(whole / 60)} min` : `${(whole / 3600).toFixed(1)} h`;
}

export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** How many times likelier a log-likelihood ratio makes its side, to two significant figures. */
export function times(llr) {
  return `${Number(Math.exp(Math.abs(llr)).toPrecision(2)).toLocaleString("en")}×`;
}

export function stem(file) {
  return file.name.replace(/(?<=.)\.[^.]*$/, "");
}
