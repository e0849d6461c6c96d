import { dig, type FieldPath, isMap } from '../model/json.js'
import { isRollingWorkload } from '../model/kinds.js'
import { groupKindOf, type KubeObject } from '../model/object.js'

const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)(?:([numkMGTPE])|([KMGTPE])i)?$/

/**
 * A field of a pod template or of config that is not live as the manifest has it. For where a dry
 * run is not allowed, so it cannot see a field that the manifest has dropped.
 */
export function driftOf(written: KubeObject, live: KubeObject): FieldPath | undefined {
  const isConfig = ['ConfigMap', 'Secret'].includes(groupKindOf(written))
  if (!isConfig && !isRollingWorkload(written)) return undefined
  const path = isConfig ? ['data'] : ['spec', 'template', 'spec']
  return differenceAt(path, dig(written, ...path), dig(live, ...path))
}

function differenceAt(path: FieldPath, written: unknown, live: unknown): FieldPath | undefined {
  if (Array.isArray(written)) {
    return listDifferenceAt(path, written, Array.isArray(live) ? live : [])
  }
  if (isMap(written)) {
    return Object.entries(written)
      .filter(([key]) => key !== 'image' || path[0] === 'data')
      .map(([key, child]) => differenceAt([...path, key], child, dig(live, key)))
      .find(Boolean)
  }
  // The server drops or fills in what is empty, and respells quantities.
  const isQuantity = path.includes('resources') || /^(sizeLimit|divisor)$/.test(String(path.at(-1)))
  if (written === live || written === null || written === '' || (!written && !live)) {
    return undefined
  }
  return isQuantity && amountOf(written) === amountOf(live) ? undefined : path
}

/** Others may add to a list of maps, as a sidecar's injector does. */
function listDifferenceAt(
  path: FieldPath,
  written: unknown[],
  live: unknown[],
): FieldPath | undefined {
  if (!written.some(isMap)) return written.join('\0') === live.join('\0') ? undefined : path
  return written
    .map((item, index) => {
      const namesakes = live.filter((each) => dig(each, 'name') === dig(item, 'name'))
      const differences = namesakes.map((each) => differenceAt([...path, index], item, each))
      return differences.includes(undefined) ? undefined : (differences[0] ?? [...path, index])
    })
    .find(Boolean)
}

/** In thousandths, rounded as the server rounds. */
function amountOf(quantity: unknown): number {
  const [, number, decimal, binary] = QUANTITY.exec(String(quantity)) ?? []
  const scale = binary
    ? 1024 ** ('KMGTPE'.indexOf(binary) + 1)
    : 1000 ** ('num kMGTPE'.indexOf(decimal ?? ' ') - 3)
  return Math.ceil(Number((Number(number) * scale * 1000).toPrecision(15)))
}
