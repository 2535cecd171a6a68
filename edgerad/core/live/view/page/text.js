// Numbers as people read them. All text goes into the page as text, never as markup.

export const element = (id) => document.getElementById(id);
export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
export const count = (number, name) => number > 0 && `${whole(number)} ${name}`;

export function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}
