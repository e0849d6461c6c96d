import type { LiveObject } from '../../model/object.js'
import type { Finding, Health } from '../core/health.js'
import { conditionOf, isConditionTrue } from '../core/status.js'

/** A CRD is ready once it is established, unless its names conflict with another CRD's. */
export function assessCrd(crd: LiveObject): Health {
  const namesAccepted = conditionOf(crd, 'NamesAccepted')
  if (namesAccepted?.status === 'False') {
    const conflict: Finding = {
      severity: 'recoverable',
      reason: 'ResourceFailed',
      message: "the CRD's names are already in use",
      detail: namesAccepted.message,
      next: 'choose names that no other CRD in the same API group uses.',
      subject: crd,
    }
    return { state: 'Progressing', message: 'its names are not accepted', findings: [conflict] }
  }
  return isConditionTrue(crd, 'Established')
    ? { state: 'Ready', message: 'established' }
    : { state: 'Progressing', message: 'waiting to be established' }
}
