// Works out how to update an existing object. The dry run, the write and `mode: watch` all use this.
import type { KubeObject, LiveObject } from '../model/object.js'
import {
  type ControllerValue,
  findControllerValues,
  withControllerValues,
} from '../ownership/controller-values.js'
import { type FieldKeys, withValuesOf } from '../ownership/field-keys.js'
import { withManagedFields } from '../ownership/field-managers.js'
import type { Change } from '../plan/plan.js'
import { type Adoption, type ConflictPolicy, planAdoption } from './adoption.js'
import { findEmptiedFields } from './emptied-fields.js'
import { withLiveReplicas } from './replicas.js'
import { withExplicitServiceAccount } from './service-account.js'

export interface Update {
  /** The object that the update starts from. */
  live: LiveObject
  /** Has to be written first. */
  adoption?: Adoption
  /** `live`, with the field ownership that it has after the adoption. */
  adopted: LiveObject
  /** What to apply: the desired object, adjusted so that controllers and autoscalers keep their values. */
  body: KubeObject
  controllerValues: ControllerValue[]
  /** These keep their live values in `body`, and have to be emptied after the apply. */
  emptiedFields: FieldKeys[]
}

export function prepareUpdate(
  object: Pick<Change, 'desired' | 'autoscaled' | 'scalesToZero' | 'unremovableFields'>,
  live: LiveObject,
  policy: ConflictPolicy,
): Update {
  const { desired, unremovableFields } = object
  const adoption = planAdoption(desired, live, policy, unremovableFields)
  const adopted = adoption ? withManagedFields(live, adoption.managedFields) : live
  const controllerValues = findControllerValues(desired, live)
  const body = withExplicitServiceAccount(
    withLiveReplicas(withControllerValues(desired, controllerValues), adopted, object),
    adopted,
  )
  const emptiedFields = findEmptiedFields(body, adopted)
  return {
    live,
    adoption,
    adopted,
    body: withValuesOf(body, live, emptiedFields),
    controllerValues,
    emptiedFields,
  }
}
