import type { ResourceRef, Api } from '../cluster/api.js'
import { hasCode } from '../cluster/api-error.js'
import { SECRETS } from '../cluster/resource.js'
import { configUses } from '../health/core/config-references.js'
import type { Pod } from '../model/kinds.js'
import type { Redactor } from '../redact/redactor.js'
import { registerSecret } from '../redact/register-secret.js'

/** Reads the Secrets that pods use, so that what those pods print can be redacted. */
export class PodSecrets {
  readonly #redactor: Redactor
  readonly #read = new Map<string, Promise<boolean>>()
  readonly #refusals = new Map<string, Error>()

  constructor(redactor: Redactor) {
    this.#redactor = redactor
  }

  /** False if a Secret that we may read could not be read: the pod's words are then best withheld. */
  async learn(api: Api, pod: Pod): Promise<boolean> {
    const learnt = await Promise.all(secretsOf(pod).map((address) => this.#learn(api, address)))
    return learnt.every(Boolean)
  }

  /** The server's refusal to show one of the pod's Secrets, if it has refused. */
  refusalFor(pod: Pod): Error | undefined {
    return secretsOf(pod)
      .map((address) => this.#refusals.get(keyOf(address)))
      .find(Boolean)
  }

  #learn(api: Api, address: ResourceRef): Promise<boolean> {
    const key = keyOf(address)
    const read = async (): Promise<boolean> => {
      try {
        registerSecret(this.#redactor, await api.get(address))
        return true
      } catch (error) {
        if (!hasCode(error, 403)) return false
        this.#refusals.set(key, error)
        return true
      } finally {
        // Only a read in flight is shared: the Secret may be made or changed before the next failure.
        this.#read.delete(key)
      }
    }
    const reading = this.#read.get(key) ?? read()
    this.#read.set(key, reading)
    return reading
  }
}

function secretsOf({ metadata: { namespace = '' }, spec }: Pod): ResourceRef[] {
  return configUses(spec)
    .filter(({ kind }) => kind === 'Secret')
    .map(({ name }) => ({ resource: SECRETS, namespace, name }))
}

function keyOf({ namespace, name }: ResourceRef): string {
  return `${namespace}/${name}`
}
