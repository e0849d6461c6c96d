import type { Api } from '../cluster/api.js'
import { ignoreCodes } from '../cluster/api-error.js'
import { createBatchReader } from '../cluster/batch-reader.js'
import type { LiveObject } from '../model/object.js'
import type { ResolvedObject } from '../plan/plan.js'

/** Returns those of the objects that exist. The snapshot reports any that may not be read. */
export async function readExisting(
  api: Api,
  objects: readonly ResolvedObject[],
): Promise<{ object: ResolvedObject; live: LiveObject }[]> {
  const read = createBatchReader(
    api,
    objects.map(({ ref }) => ref),
  )
  const lives = await Promise.all(objects.map(({ ref }) => read(ref).catch(ignoreCodes(403))))
  return objects.flatMap((object, index) => (lives[index] ? { object, live: lives[index] } : []))
}
