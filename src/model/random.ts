import { randomInt } from 'node:crypto'

/** Returns a number in [0, 1). It is passed in, like the clock, so that a test can repeat a run. */
export type Random = () => number

const RANGE = 2 ** 47

/** Cryptographically secure, because the salts of config digests are made from it. */
export const systemRandom: Random = () => randomInt(RANGE) / RANGE

export function randomString(random: Random, length: number, alphabet: string): string {
  const pick = (): string => alphabet.charAt(Math.floor(random() * alphabet.length))
  return Array.from({ length }, pick).join('')
}

export function randomHex(random: Random, length: number): string {
  return randomString(random, length, '0123456789abcdef')
}
