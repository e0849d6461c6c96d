import type { ReportedState } from './status.js'

/** In order of precedence: when an object has several signals, the earliest meaning here wins. */
const STATE_BY_MEANING = {
  terminal: { state: 'Failed', terminal: true },
  paused: { state: 'Suspended' },
  failed: { state: 'Failed', terminal: false },
  progressing: { state: 'Progressing' },
  ready: { state: 'Ready' },
} as const

/** `failed` is a failure that the operator may still recover from, and `terminal` is final. */
export type SignalMeaning = keyof typeof STATE_BY_MEANING

/** One indication of a custom resource's health, such as a condition, a phase or a replica count. */
export interface Signal {
  meaning: SignalMeaning
  message: string
}

export function toReportedState({ meaning, message }: Signal): ReportedState {
  return { ...STATE_BY_MEANING[meaning], message }
}

/** Returns the signal with the highest precedence. If several share it, the first one wins. */
export function pickDecidingSignal(signals: Signal[]): Signal | undefined {
  return Object.keys(STATE_BY_MEANING).flatMap((meaning) =>
    signals.filter((signal) => signal.meaning === meaning),
  )[0]
}
