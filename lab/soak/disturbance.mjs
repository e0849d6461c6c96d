// What happens to a run from outside: a signal, or someone else's write. Each is tied to one of the
// run's own writes, which the proxy holds back meanwhile, so it does not depend on timing.
import { interruptAt, isLockRenewal } from '../interruptions/interrupt.mjs'
import { annotateAsController, editByHand } from './foreign-edits.mjs'

/** `before` is called for each request, and may return a fault. `happened` tells what it has done. */
export function createDisturbance(lab, site, command) {
  const { interruption, annotateAtWrite, isOverwritten, version } = command
  const happened = {}
  let writeCount = 0

  async function before(request, child) {
    if (!request.isWrite || isLockRenewal(request)) return undefined
    const write = ++writeCount
    if (write === interruption?.write) {
      happened.interruptedBy = interruption.how
      happened.interruptedWrite = `${request.method} ${request.path} ${interruption.moment}`
      // The API server may be restarting, in which case the write is lost.
      const signal = (moment) => interruptAt(lab, request, child, { ...interruption, moment })
      return signal(interruption.moment).catch(() => signal('before'))
    }
    if (write === annotateAtWrite) {
      happened.annotation = version.id
      await annotateAsController(lab, site, version.id)
    }
    // The Deployment is applied after its ConfigMap.
    if (isOverwritten && !happened.handEdit && request.path.endsWith('/deployments/web')) {
      happened.handEdit = { colour: 'edited' }
      await editByHand(lab, site, happened.handEdit)
    }
    return undefined
  }

  return { before, happened }
}
