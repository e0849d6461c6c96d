import type { Runtime } from '../engine/runtime.js'
import { assessOffline } from '../health/assess-offline.js'
import { readObjects } from '../manifests/load.js'
import { objectRefOf } from '../model/object.js'
import type { State } from '../model/outcome.js'
import { sanitize } from '../model/sanitize.js'
import { registerSecret } from '../redact/register-secret.js'
import { formatTitle } from '../report/note.js'
import type { TextStyle } from '../report/text/lines.js'
import type { Settings } from '../settings/settings.js'

const STATE_COLOURS: Partial<Record<State, 'green' | 'red'>> = { Ready: 'green', Failed: 'red' }

/** Returns the output of `status`: one line with the health of each saved object. */
export async function renderStatus(
  { manifests }: Pick<Settings, 'manifests'>,
  runtime: Runtime,
  { json, style }: { json: boolean; style: TextStyle },
): Promise<string> {
  const objects = await readObjects(manifests, runtime)
  const refs = objects.map(objectRefOf)
  const { redactor } = runtime.reporter
  for (const object of objects) registerSecret(redactor, object)
  for (const ref of refs) redactor.addPublicName(ref)
  const lines = assessOffline(objects).map(({ state, message: unredacted }, index) => {
    const message = redactor.redactText(unredacted)
    const object = refs[index]
    if (json) return JSON.stringify({ ...object, state, message })
    const label = state.padEnd('Progressing'.length)
    const colouredLabel = style.colours?.[STATE_COLOURS[state] ?? 'yellow'](label) ?? label
    return `${colouredLabel}  ${sanitize(formatTitle({ object, message }))}`
  })
  return lines.map((line) => `${line}\n`).join('')
}
