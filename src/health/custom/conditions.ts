// Reads a custom resource's conditions, in the various formats that operators use.

import { dig, digList, digMap, digString, isMap, type JsonMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { joinMessages } from './messages.js'

/** A condition with its type and status capitalized, and with missing text fields set to ''. */
export interface NormalizedCondition {
  type: string
  /** `True`, `False`, `Unknown`, or whatever else the operator wrote. */
  status: string
  reason: string
  message: string
  severity: string
  observedGeneration: unknown
  /** For a nested condition, the status field that contains it, such as `listeners`. */
  parentField?: string
}

// In order of precedence. The first of these types that an object has summarizes its health.
const SUMMARY_TYPES = ['Ready', 'Available', 'Healthy', 'Succeeded', 'Programmed', 'Established']

/** Returns the top-level conditions, then nested ones such as `status.listeners[].conditions`. */
export function allConditionsOf(object: KubeObject): NormalizedCondition[] {
  const status = digMap(object, 'status')
  const nested = Object.entries(status).flatMap(([parentField, value]) =>
    [value]
      .flat()
      .flatMap((item) => readConditions(item).map((condition) => ({ ...condition, parentField }))),
  )
  return [...readConditions(status), ...nested]
}

/** Returns the top-level conditions, or the nested ones if there is none at the top level. */
export function effectiveConditionsOf(object: KubeObject): NormalizedCondition[] {
  const topLevel = readConditions(dig(object, 'status'))
  return topLevel.length > 0 ? topLevel : allConditionsOf(object)
}

/** Finds the condition that summarizes the object. Nested conditions can include several. */
export function findSummaryConditions(conditions: NormalizedCondition[]): NormalizedCondition[] {
  const summaryType = SUMMARY_TYPES.find((name) => conditions.some(({ type }) => type === name))
  return conditions.filter(({ type }) => type === summaryType)
}

/** Formats a condition like `Ready=False (Provisioning): creating volumes`. */
export function describeCondition(condition: NormalizedCondition): string {
  const { type, status, reason, message, parentField } = condition
  const reasonSuffix = reason && reason !== type ? ` (${reason})` : ''
  return joinMessages(parentField, `${type}=${status}${reasonSuffix}`, message)
}

/** Reads `parent.conditions`, which is either a list or a map keyed by type. */
function readConditions(parent: unknown): NormalizedCondition[] {
  const fromList = digList(parent, 'conditions').filter(isMap)
  const fromMap = Object.entries(digMap(parent, 'conditions')).map(([type, fields]) => ({
    type,
    ...digMap(fields),
  }))
  const conditions = [...fromList, ...fromMap].map(normalizeCondition)
  // Some operators keep a history, in which the last entry of each type is the current one.
  return [...new Map(conditions.map((condition) => [condition.type, condition])).values()]
}

function normalizeCondition(fields: JsonMap): NormalizedCondition {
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
