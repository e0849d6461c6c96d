import { createHash } from 'node:crypto'

/**
 * Returns a pseudo-random generator whose sequence depends only on `seedParts`. Each use has its
 * own generator, so the order of concurrent work cannot change the values.
 */
export function seededRandom(...seedParts) {
  let counter = 0
  const nextFraction = () =>
    createHash('sha256').update(`${seedParts} ${counter++}`).digest().readUInt32BE() / 2 ** 32
  return {
    chance: (probability) => nextFraction() < probability,
    pick: (choices) => choices[Math.floor(nextFraction() * choices.length)],
  }
}
