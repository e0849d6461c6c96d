import { dig, digList, digMap, digString, isMap, type JsonMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { joinParts } from './messages.js'

export interface Condition {
  type: string
  /** `True`, `False`, `Unknown`, or whatever else the operator wrote. */
  status: string
  reason: string
  message: string
  severity: string
  observedGeneration: unknown
  /** The field of the status that holds it, where it is about a part of the object. */
  part?: string
}

// In order of authority: the first that an object has speaks for all of it.
const SUMMARIES = ['Ready', 'Available', 'Healthy', 'Succeeded', 'Programmed', 'Established']

/** The object's own conditions, then those of its parts (`status.listeners[].conditions`). */
export function allConditions(object: KubeObject): Condition[] {
  const status = digMap(object, 'status')
  const nested = Object.entries(status).flatMap(([part, value]) =>
    [value].flat().flatMap((item) => conditionsIn(item).map((found) => ({ ...found, part }))),
  )
  return [...conditionsIn(status), ...nested]
}

/** The conditions to judge by: those of its parts only where the object has none of its own. */
export function conditionsOf(object: KubeObject): Condition[] {
  const own = conditionsIn(dig(object, 'status'))
  return own.length > 0 ? own : allConditions(object)
}

/** The condition that sums up the object, or one for each of its parts. */
export function summariesOf(conditions: Condition[]): Condition[] {
  const type = SUMMARIES.find((name) => conditions.some((condition) => condition.type === name))
  return conditions.filter((condition) => condition.type === type)
}

/** `Ready=False (Provisioning): creating volumes`. */
export function describeCondition({ type, status, reason, message, part }: Condition): string {
  const why = reason && reason !== type ? ` (${reason})` : ''
  return joinParts(part, `${type}=${status}${why}`, message)
}

function conditionsIn(holder: unknown): Condition[] {
  const byType = Object.entries(digMap(holder, 'conditions')).map(([type, fields]) => ({
    type,
    ...digMap(fields),
  }))
  const listed = [...digList(holder, 'conditions').filter(isMap), ...byType].map(readCondition)
  // Some operators keep a history, in which the last entry of a type is the present.
  return [...new Map(listed.map((condition) => [condition.type, condition])).values()]
}

function readCondition(fields: JsonMap): Condition {
  const text = (field: string): string => digString(fields, field) ?? ''
  const status = typeof fields.status === 'boolean' ? String(fields.status) : text('status')
  return {
    type: capitalize(text('type')),
    status: capitalize(status.toLowerCase()) || 'Unknown',
    reason: text('reason'),
    message: text('message'),
    severity: text('severity'),
    observedGeneration: fields.observedGeneration,
  }
}

function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}
