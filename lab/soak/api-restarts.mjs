// Kills the API server during the soak test, and lets the test's own requests outlast that.
import { setTimeout as sleep } from 'node:timers/promises'
import { restartApiServer } from '../start.mjs'

// Kubernetes' own components reconnect with a backoff of up to this long.
const RECONNECT_MS = 30_000
const MAX_ATTEMPTS = 120

/** `outages` holds the period of each restart, until every component has reconnected. */
export function createRestarter(lab) {
  const outages = []
  let restarting = Promise.resolve()

  async function restartNow() {
    const outage = { from: performance.now(), to: Infinity }
    outages.push(outage)
    await restartApiServer(lab)
    outage.to = performance.now() + RECONNECT_MS
  }

  return {
    outages,
    restart: () => void (restarting = restarting.then(restartNow)),
    finished: () => restarting,
  }
}

export async function despiteRestarts(send) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send()
    } catch (error) {
      if (attempt === MAX_ATTEMPTS) throw error
      await sleep(500)
    }
  }
}
