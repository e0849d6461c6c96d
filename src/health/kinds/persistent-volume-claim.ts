import type { PersistentVolumeClaim } from '../../model/kinds.js'
import type { Finding, Health, HealthContext } from '../core/health.js'
import { diagnoseProvisioning } from '../findings/provisioning.js'

/** A PVC is ready once it is bound. If binding waits for a pod to use the PVC, it is unverified. */
export function assessPvc(pvc: PersistentVolumeClaim, context: HealthContext): Health {
  const phase = pvc.status?.phase
  if (phase === 'Bound') return { state: 'Ready', message: 'bound' }
  if (phase === 'Lost') {
    const lost: Finding = {
      severity: 'permanent',
      reason: 'ResourceFailed',
      message: 'the PVC has lost its volume',
      next: 'restore the PersistentVolume that the PVC was bound to, or recreate the PVC.',
      subject: pvc,
    }
    return { state: 'Progressing', message: 'lost', findings: [lost] }
  }

  // The event is the fallback for a deployer that has no permission to read StorageClasses.
  const waitsForFirstConsumer =
    context.waitsForFirstConsumer ??
    context.eventsOf(pvc).some(({ reason }) => reason === 'WaitForFirstConsumer')
  const bindingHasStarted =
    pvc.spec?.volumeName ?? pvc.metadata.annotations?.['volume.kubernetes.io/selected-node']
  if (waitsForFirstConsumer && !bindingHasStarted) {
    return { state: 'Unverified', message: 'it will be bound when a pod first uses it' }
  }
  const unbound = diagnoseProvisioning(
    {
      message: 'no volume is bound to the PVC',
      next: "check that the PVC's StorageClass exists, and that its provisioner is running.",
      subject: pvc,
    },
    context,
  )
  return { state: 'Progressing', message: 'waiting for a volume', findings: [unbound] }
}
