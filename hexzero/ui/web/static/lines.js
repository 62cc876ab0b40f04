// Side lines. A line is every move from the start, so it outlives an undo in the game it left.

export function sharedLength(a, b) {
  const index = a.findIndex((move, i) => move !== b[i]);
  return index < 0 ? a.length : index;
}

export const startsWith = (line, start) => sharedLength(start, line) === start.length;

// A line that another one begins with adds nothing to it.
export function withLine(lines, added) {
  if (lines.some((line) => startsWith(line, added))) return lines;
  return [...lines.filter((line) => !startsWith(added, line)), added];
}
