import type { LiveObject } from '../../model/object.js'
import type { Finding, Health } from '../core/health.js'
import { conditionOf, isConditionTrue } from '../core/status.js'

export function definitionHealth(crd: LiveObject): Health {
  const names = conditionOf(crd, 'NamesAccepted')
  if (names?.status === 'False') {
    const conflict: Finding = {
      severity: 'recoverable',
      reason: 'ResourceFailed',
      message: 'its names are taken',
      detail: names.message,
      next: 'choose names that no other CRD of its group has.',
      subject: crd,
    }
    return { state: 'Progressing', message: 'its names are not accepted', findings: [conflict] }
  }
  return isConditionTrue(crd, 'Established')
    ? { state: 'Ready', message: 'established' }
    : { state: 'Progressing', message: 'waiting to be established' }
}

export function apiServiceHealth(service: LiveObject): Health {
  const available = conditionOf(service, 'Available')
  if (available?.status === 'True') return { state: 'Ready', message: 'available' }
  const unavailable: Finding = {
    severity: 'waiting',
    message: 'the API server cannot reach it',
    detail: available?.message,
    next: 'check the Service that it names, and the pods behind that.',
    subject: service,
  }
  return { state: 'Progressing', message: 'not yet available', findings: [unavailable] }
}
