// Reads kubeconfig fields and checks their types.
//
// client-node's typed view of a kubeconfig checks no field's type, reads
// `insecure-skip-tls-verify: yes` as false, and drops tokenFile, as-uid, as-groups, as-user-extra
// and a cluster's extensions.
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { dig, isMap } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'

/** Where a kubeconfig came from. */
export interface KubeconfigOrigin {
  /** The folder that the kubeconfig's relative paths are resolved against. */
  folder: string
  /** Unset if the kubeconfig was not read from a file. */
  file?: string
}

const DEFAULT_NEXT_STEP = 'check the kubeconfig with `kubectl config view --minify`.'

/**
 * Type-checked access to one YAML map of a kubeconfig, such as the top level or a user entry.
 *
 * A field of the wrong type is an error, because ignoring `namespace: 2024` would deploy to another
 * namespace. Errors do not quote a field's value, which may be a credential.
 */
export class KubeconfigMap {
  readonly #value: unknown
  /** Names this map in errors, for example `kubeconfig user "ci"`. */
  readonly #label: string
  readonly #origin: KubeconfigOrigin

  constructor(value: unknown, label: string, origin: KubeconfigOrigin) {
    this.#value = value
    this.#label = label
    this.#origin = origin
    if (value != null && !isMap(value)) throw this.invalidInput('the value is not a map of fields')
  }

  /** Creates an InvalidInput error that names this map and its file. */
  invalidInput(message: string, next = DEFAULT_NEXT_STEP): ProblemError {
    const { file } = this.#origin
    return new ProblemError({
      reason: 'InvalidInput',
      message: `${this.#label}: ${message}`,
      next,
      ...(file && { position: { file } }),
    })
  }

  /** Returns a field of any type. As in kubectl, null and the empty string count as unset. */
  raw(key: string): unknown {
    const value = dig(this.#value, key)
    return value === null || value === '' ? undefined : value
  }

  keys(): string[] {
    return Object.keys(this.#value ?? {})
  }

  string(key: string): string | undefined {
    const value = this.raw(key)
    if (value === undefined || typeof value === 'string') return value
    throw this.invalidInput(`${key} is not a string`, 'put its value in quotes.')
  }

  requiredString(key: string): string {
    const value = this.string(key)
    if (value === undefined) throw this.invalidInput(`${key} is missing`)
    return value
  }

  /** Also accepts `yes`, `off` and so on: kubectl reads YAML 1.1, where they are booleans. */
  boolean(key: string): boolean {
    const value = this.raw(key) ?? false
    if (typeof value === 'boolean') return value
    if (typeof value === 'string' && /^(y|yes|on)$/i.test(value)) return true
    if (typeof value === 'string' && /^(n|no|off)$/i.test(value)) return false
    throw this.invalidInput(`${key} is not a boolean`, 'write true or false, without quotes.')
  }

  strings(key: string): string[] {
    const items = this.#list(key)
    if (items.every((item) => typeof item === 'string')) return items
    throw this.invalidInput(`an item of ${key} is not a string`, 'put the item in quotes.')
  }

  map(key: string, label = `${this.#label}, ${key}`): KubeconfigMap {
    return new KubeconfigMap(this.raw(key), label, this.#origin)
  }

  maps(key: string): KubeconfigMap[] {
    return this.#list(key).map(
      (item, index) => new KubeconfigMap(item, `${this.#label}, ${key}[${index}]`, this.#origin),
    )
  }

  absolutePath(key: string): string {
    return resolve(this.#origin.folder, this.requiredString(key))
  }

  /** Reads the file whose path is in the field `key`. */
  readFile(key: string): Buffer {
    const path = this.absolutePath(key)
    try {
      return readFileSync(path)
    } catch (error) {
      // A user may have pasted the token or key itself here, so show only what looks like a path.
      const looksLikePath = /^(\.{0,2}\/.{1,150}|.{1,150}\.\w{1,4})$/.test(this.requiredString(key))
      const shownPath = looksLikePath ? ` ${path}` : ''
      throw this.invalidInput(
        `cannot read the ${key} file${shownPath} (${String(dig(error, 'code'))})`,
        'provide that file, or embed certificates with `kubectl config view --minify --flatten`.',
      )
    }
  }

  /** Reads PEM text, either from the file named by `KEY` or from the base64 in `KEY-data`. */
  readPem(key: string): string | undefined {
    const data = this.string(`${key}-data`)
    if (!this.string(key)) return data && Buffer.from(data, 'base64').toString()
    if (data) throw this.invalidInput(`both ${key} and ${key}-data are set`, 'remove one of them.')
    return this.readFile(key).toString()
  }

  #list(key: string): unknown[] {
    const value = this.raw(key) ?? []
    if (Array.isArray(value)) return value
    throw this.invalidInput(`${key} is not a list`)
  }
}
