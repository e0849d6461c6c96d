// Tells the user which generated values were kept, and when keeping one is a risk.
import { formatFieldPath } from '../../../model/field-path.js'
import { groupBy } from '../../../model/group-by.js'
import type { FieldPath } from '../../../model/json.js'
import type { KubeObject } from '../../../model/object.js'
import type { Note } from '../../../model/problem.js'
import { formatList } from '../../../model/text.js'
import { certificatesIn } from './certificates.js'
import type { ComparedField, RandomField } from './fields.js'
import { BCRYPT_HASH } from './text.js'

/** A note about a field of a rendered object. */
export interface FieldNote extends Pick<Note, 'message' | 'detail' | 'next'> {
  level: 'notice' | 'warning'
  object: KubeObject
  path: FieldPath
}

const EXPIRY_WARNING_MS = 30 * 24 * 3_600_000
const TO_REPLACE = 'give the chart a value for it, or delete the live key and deploy again.'

export function describeKept(
  kept: readonly ComparedField[],
  outdated: readonly ComparedField[],
  now: Date,
): FieldNote[] {
  const notices = [...groupBy(kept, ({ object }) => [object])].map(([object, keys]): FieldNote => ({
    level: 'notice',
    object,
    path: keys[0]?.path ?? [],
    message: `kept the live value of ${formatList(keys.map(keyOf))}, because the chart generates a new one on every render`,
    next: `to replace it, ${TO_REPLACE}`,
  }))
  const warnings = kept.flatMap((field): FieldNote[] => {
    const { object, path } = field
    const message = findRisk(field, outdated.includes(field), now)
    return message ? [{ level: 'warning', object, path, message, next: TO_REPLACE }] : []
  })
  return [...notices, ...warnings]
}

function findRisk(field: ComparedField, isOutdated: boolean, now: Date): string | undefined {
  const key = keyOf(field)
  if (isOutdated) {
    return `a change to ${key} is not deployed, because it cannot be told from the key's random part`
  }
  if (BCRYPT_HASH.test(field.first)) {
    return `${key} has a salted hash, so a change to the password behind it is not deployed`
  }
  const expiry = Math.min(
    ...certificatesIn(field.live ?? '').map(({ validTo }) => Date.parse(validTo)),
  )
  if (expiry - now.getTime() > EXPIRY_WARNING_MS) return undefined
  return `the certificate in ${key} is valid only until ${new Date(expiry).toISOString().slice(0, 10)}`
}

export function describeWrongIssuer({ object, path }: RandomField): FieldNote {
  return {
    level: 'warning',
    object,
    path,
    message: `${formatFieldPath(path)} has a new certificate authority, which has not signed the live certificate that was kept`,
    next: 'delete the Secret that has the certificate and deploy again, so that both are new.',
  }
}

function keyOf({ path }: RandomField): string {
  return String(path.at(-1))
}
