import { listDifferences } from '../compare/differences.mjs'
import { asCreated, readObjects } from '../compare/read.mjs'

/** Lists each way in which the namespace differs from one in which `objects` were just created. */
export async function findDifferences(lab, namespace, objects) {
  return listDifferences(await readObjects(lab, namespace), await asCreated(lab, objects))
}
