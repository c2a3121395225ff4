// The label of a box in a flame graph.

/**
 * A name loses its outer scopes first, and only then its end.
 * @param {string} name
 * @param {number} room in characters
 */
export function fitLabel(name, room) {
  if (room < 3) return "";
  while (name.length > room && /^\w+::\w/.test(name)) name = name.slice(name.indexOf("::") + 2);
  return name.length <= room ? name : `${name.slice(0, room - 1)}…`;
}
