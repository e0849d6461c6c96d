const MS_PER_UNIT = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 }
const AMOUNT_WITH_UNIT = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy

/** Parses a duration in kubectl's format (`90s`, `1h30m`) to milliseconds. Undefined if invalid. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0
  let totalMs = 0
  let matchedLength = 0
  for (const [term, amount, unit] of text.matchAll(AMOUNT_WITH_UNIT)) {
    totalMs += Number(amount) * MS_PER_UNIT[unit as keyof typeof MS_PER_UNIT]
    matchedLength += term.length
  }
  return matchedLength > 0 && matchedLength === text.length && Number.isFinite(totalMs)
    ? totalMs
    : undefined
}

/** Explains how to fix a text that `parseDuration` rejected. */
export function durationHint(text: string): string {
  return /^\d+(\.\d+)?$/.test(text)
    ? `give it a unit: ${text}s for seconds, or ${text}m for minutes.`
    : 'write a duration such as 90s, 5m or 1h30m.'
}

/** Formats a duration briefly, in a form that is valid as an input: `250ms`, `4.2s`, `1h30m`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)}ms`
  if (milliseconds < 10_000) return `${Number((milliseconds / 1000).toFixed(1))}s`
  const seconds = Math.round(milliseconds / 1000)
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 }
  return Object.entries(parts)
    .map(([unit, amount]) => (amount ? `${amount}${unit}` : ''))
    .join('')
}
