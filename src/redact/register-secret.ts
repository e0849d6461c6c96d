import { digMap } from '../model/json.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { Redactor } from './redactor.js'

/** If `object` is a Secret, registers its values so that they are redacted from all output. */
export function registerSecret(redactor: Redactor, object?: KubeObject): void {
  if (!object || groupKindOf(object) !== 'Secret') return
  for (const value of Object.values(digMap(object, 'data'))) {
    if (typeof value === 'string') redactor.addSecret(value, 'base64')
  }
  for (const value of Object.values(digMap(object, 'stringData'))) redactor.addSecret(String(value))
}
