import type { Verdict } from './status.js'

/** Gravest first: of all the signs that an object shows, the gravest decides. */
const VERDICTS = {
  terminal: { state: 'Failed', terminal: true },
  paused: { state: 'Suspended' },
  failed: { state: 'Failed', terminal: false },
  busy: { state: 'Progressing' },
  good: { state: 'Ready' },
} as const

/** One thing that an object says about its health. */
export interface Sign {
  meaning: keyof typeof VERDICTS
  message: string
}

export function verdictOf({ meaning, message }: Sign): Verdict {
  return { ...VERDICTS[meaning], message }
}

/** Among equals, the first. */
export function gravest(signs: Sign[]): Sign | undefined {
  return Object.keys(VERDICTS).flatMap((rank) => signs.filter(({ meaning }) => meaning === rank))[0]
}
