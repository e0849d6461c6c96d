import type { PersistentVolumeClaim } from '../../model/kinds.js'
import type { Finding, Health, HealthContext } from '../core/health.js'
import { latest } from '../core/status.js'

export function claimHealth(claim: PersistentVolumeClaim, around: HealthContext): Health {
  const phase = claim.status?.phase
  if (phase === 'Bound') return { state: 'Ready', message: 'bound' }
  if (phase === 'Lost') {
    const lost: Finding = {
      severity: 'permanent',
      reason: 'ResourceFailed',
      message: 'its volume is gone',
      next: 'restore the PersistentVolume that it was bound to, or make the claim anew.',
      subject: claim,
    }
    return { state: 'Progressing', message: 'lost', findings: [lost] }
  }

  // The event serves deployers who may not read storage classes.
  const events = around.eventsOf(claim)
  const waitsForFirstConsumer =
    around.waitsForFirstConsumer ?? events.some(({ reason }) => reason === 'WaitForFirstConsumer')
  const underWay =
    claim.spec?.volumeName ?? claim.metadata.annotations?.['volume.kubernetes.io/selected-node']
  if (waitsForFirstConsumer && !underWay) {
    return { state: 'Unverified', message: 'it will be bound when a pod first uses it' }
  }
  const trouble = latest(events, ({ type }) => type === 'Warning')
  const unbound: Finding = {
    severity: trouble ? 'transient' : 'waiting',
    message: 'no volume is bound to it',
    detail: trouble?.message,
    next: 'check that its storage class exists, and that its provisioner is running.',
    subject: claim,
  }
  return { state: 'Progressing', message: 'waiting for a volume', findings: [unbound] }
}
