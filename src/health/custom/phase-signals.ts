import { dig, digMap, type JsonMap } from '../../model/json.js'
import type { KubeObject } from '../../model/object.js'
import { partsOf, presentFields } from './status-fields.js'
import type { Sign } from './signal.js'
import { soundsBusy, toneOf } from './keywords.js'
import { explanationIn, joinParts } from './messages.js'

const PLAIN = /^(phase|state|status|health)$/
const QUALIFIED = /.(Phase|State|Status|Health)$/

/** Kinds that run to an end, for which `Running` is not yet it. */
const ONE_OFF = /(Run|Task|Workflow|Backup|Restore|Snapshot|Migration|Build)$/
const END_TIMES = ['completionTime', 'completionTimestamp', 'completedAt', 'finishedAt']

/** From `phase`, `state` and the like. `vouched` is whether anything else calls the object ready. */
export function phaseSigns(object: KubeObject, vouched: boolean): Sign[] {
  const status = digMap(object, 'status')
  const plain = signsIn(object, status, PLAIN)
  if (vouched) return plain.filter(({ guessed }) => !guessed)
  if (plain.length > 0) return plain
  // These may be about a detail, so they count only where nothing speaks for the whole.
  return [...signsIn(object, status, QUALIFIED), ...signsIn(object, object, /^status$/)]
}

/** From the phases of its parts, such as `status.applicationState.state`. */
export function partPhaseSigns(object: KubeObject): Sign[] {
  return partsOf(object.status).flatMap((part) => signsIn(object, part, PLAIN))
}

export function describePhase(holder: unknown, phase: string): string {
  return joinParts(phase, explanationIn(holder))
}

function signsIn(object: KubeObject, holder: JsonMap, keys: RegExp): (Sign & { guessed?: true })[] {
  return presentFields(holder).flatMap(([key, phase]) => {
    if (!keys.test(key) || typeof phase !== 'string') return []
    const message = describePhase(holder, `${key} ${phase}`)
    const meaning = meaningOf(object, phase)
    if (meaning) return { meaning, message }
    return soundsBusy(phase) ? { meaning: 'busy', message, guessed: true } : []
  })
}

function meaningOf(object: KubeObject, phase: string): Sign['meaning'] | undefined {
  const tone = toneOf(phase)
  // Operators retry out of `Failed` too, unless they have recorded the end.
  if (tone === 'failed' && END_TIMES.some((key) => dig(object, 'status', key))) return 'terminal'
  if (/^running$/i.test(phase) && ONE_OFF.test(object.kind)) return 'busy'
  return tone === 'unready' ? 'busy' : tone
}
