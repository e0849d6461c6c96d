import type { ResourceRef } from '../cluster/api.js'
import type { Session } from './session.js'

/** Waits for a deleted object's finalizers. False if it is still there after `limit`. */
export async function untilGone(
  { api, clock }: Session,
  address: ResourceRef,
  uid: string,
  limit: number,
): Promise<boolean> {
  const end = clock.now() + limit
  for (let pause = 50; ; pause = Math.min(pause * 2, 1000)) {
    const live = await api.get(address)
    if (live?.metadata.uid !== uid) return true
    if (clock.now() >= end) return false
    await clock.sleep(pause, api.signal)
  }
}
