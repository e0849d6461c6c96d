import { setTimeout as sleep } from 'node:timers/promises'

/**
 * Polls `check` until it returns a truthy value, and returns that value. Throws after `seconds`.
 * @template Value
 * @param {() => Value | Promise<Value>} check
 * @param {{ seconds?: number, intervalMs?: number, signal?: AbortSignal }} [options]
 * @returns {Promise<NonNullable<Value>>}
 */
export async function until(check, { seconds = 90, intervalMs = 400, signal } = {}) {
  const deadline = performance.now() + seconds * 1000
  while (performance.now() < deadline) {
    const checkStarted = performance.now()
    const value = await check()
    if (value) return value
    // A slow check means that the machine is busy, so back off instead of adding to the load.
    const backoffMs = Math.min(5 * (performance.now() - checkStarted), 5000)
    await sleep(Math.max(intervalMs, backoffMs), undefined, { signal })
  }
  throw new Error(`Timed out after ${seconds} s while waiting for this condition: ${check}`)
}
