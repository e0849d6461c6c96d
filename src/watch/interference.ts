import { supersededBy } from '../ownership/managers.js'
import type { LiveObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import type { Look } from './look.js'

export function superseded(changer: string): Problem {
  return {
    reason: 'Superseded',
    message: `it has since been changed by ${changer}`,
    next: 'let the newer change finish. To keep deploys from overlapping, give the workflow a concurrency group.',
  }
}

/** Tells what someone else has done to an applied object, so that its rollout is no longer ours. */
export class Interference {
  readonly #applied: LiveObject
  #compared: { version: string; changer?: string }

  constructor(applied: LiveObject) {
    this.#applied = applied
    this.#compared = { version: versionOf(applied) }
  }

  in({ live, gone, replacement }: Look): Problem | undefined {
    const changer = this.#changerOf(replacement ?? live)
    if (changer) return superseded(changer)
    if (!gone && !live.metadata.deletionTimestamp) return undefined
    return {
      reason: 'Deleted',
      message: 'it was deleted before it was seen to finish',
      next: 'find out who else manages it, then deploy again.',
    }
  }

  /** Comparing is the dearest part of a look, so it is done once for each version of the spec. */
  #changerOf(live: LiveObject): string | undefined {
    const version = versionOf(live)
    if (version !== this.#compared.version) {
      this.#compared = { version, changer: supersededBy(this.#applied, live) }
    }
    return this.#compared.changer
  }
}

function versionOf({ metadata: { uid, generation, resourceVersion } }: LiveObject): string {
  return `${uid}/${generation ?? resourceVersion}`
}
