import type { Runtime } from '../engine/runtime.js'
import { assessSaved } from '../health/saved.js'
import { loadManifests, readObjects } from '../manifests/load.js'
import { objectRefOf } from '../model/object.js'
import type { State } from '../model/outcome.js'
import { sanitize } from '../model/sanitize.js'
import { titleOf } from '../report/note.js'
import type { Style } from '../report/text.js'
import type { Settings } from '../settings/settings.js'
import { toYaml } from './yaml.js'

/** How the result is to be printed. */
export interface Format {
  json: boolean
  style: Style
}

const STATE_COLOURS: Partial<Record<State, 'green' | 'red'>> = { Ready: 'green', Failed: 'red' }

/** The objects as read. Nothing is redacted, as this is meant to be applied. */
export async function render(
  settings: Settings,
  runtime: Runtime,
  { json }: Format,
): Promise<string> {
  const manifests = await loadManifests(settings, runtime)
  return manifests
    .map(({ object }) => (json ? `${JSON.stringify(object)}\n` : toYaml(object)))
    .join('')
}

/** One line for each saved object. */
export async function status(
  settings: Settings,
  runtime: Runtime,
  { json, style }: Format,
): Promise<string> {
  const objects = await readObjects(settings.manifests, runtime)
  const refs = objects.map(objectRefOf)
  const lines = assessSaved(objects).map(({ state, message }, index) => {
    const object = refs[index]
    if (json) return JSON.stringify({ ...object, state, message })
    const label = state.padEnd('Progressing'.length)
    const painted = style.colours?.[STATE_COLOURS[state] ?? 'yellow'](label) ?? label
    return `${painted}  ${sanitize(titleOf({ object, message }))}`
  })
  return lines.map((line) => `${line}\n`).join('')
}
