import { withoutDataLoss } from '../../apply/protection.js'
import type { Reporter } from '../../events/reporter.js'
import type { ObjectSnapshot, ResolvedObject } from '../../plan/plan.js'
import { reportKeptFields } from '../../rollback/unrestored.js'

/** Returns the stored object, with the live value of each field whose stored value would delete data. */
export function withDataKept(reporter: Reporter, snapshot: ObjectSnapshot): ResolvedObject {
  const { before, rules, autoscaled, ...stored } = snapshot
  if (!before) return stored
  const { body, keptFields } = withoutDataLoss(stored.manifest.object, before)
  reportKeptFields(reporter, stored, keptFields)
  return { ...stored, manifest: { ...stored.manifest, object: body } }
}
