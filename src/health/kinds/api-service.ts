import type { LiveObject } from '../../model/object.js'
import type { Finding, Health } from '../core/health.js'
import { conditionOf } from '../core/status.js'

/** An APIService is ready once the API server can reach the Service behind it. */
export function assessApiService(apiService: LiveObject): Health {
  const available = conditionOf(apiService, 'Available')
  if (available?.status === 'True') return { state: 'Ready', message: 'available' }
  const unavailable: Finding = {
    severity: 'waiting',
    message: 'the API server cannot reach the extension API server',
    detail: available?.message,
    next: "check the Service that the APIService refers to, and that Service's pods.",
    subject: apiService,
  }
  return { state: 'Progressing', message: 'not yet available', findings: [unavailable] }
}
