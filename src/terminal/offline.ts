import type { Runtime } from '../engine/runtime.js'
import { assessOffline } from '../health/assess-offline.js'
import { withChartRenderer } from '../manifests/chart/render.js'
import { withoutDuplicates } from '../manifests/duplicates.js'
import type { ManifestFile } from '../manifests/files/read.js'
import { loadManifests, readObjects } from '../manifests/load.js'
import { moveToNamespace, namespacesToLeave } from '../manifests/override-namespace.js'
import { isAppliedByDeploy } from '../model/hook.js'
import type { Manifest } from '../model/manifest.js'
import { objectRefOf } from '../model/object.js'
import type { State } from '../model/outcome.js'
import { ProblemError } from '../model/problem.js'
import { sanitize } from '../model/sanitize.js'
import { registerSecret } from '../redact/register-secret.js'
import { formatTitle } from '../report/note.js'
import type { TextStyle } from '../report/text-lines.js'
import type { Settings } from '../settings/settings.js'
import { toYaml } from './yaml.js'

/** How `render` and `status` format their output. */
export interface OutputFormat {
  json: boolean
  style: TextStyle
}

const STATE_COLOURS: Partial<Record<State, 'green' | 'red'>> = { Ready: 'green', Failed: 'red' }

/** Returns the output of `render`: the parsed objects. It is not redacted, because it is meant to be applied. */
export async function renderManifests(
  settings: Settings,
  runtime: Runtime,
  { json }: OutputFormat,
): Promise<string> {
  const { manifests } = await loadManifests(
    settings,
    runtime,
    await renderOffline(settings, runtime),
  )
  return (settings.overrideNamespace ? moveOffline(manifests, settings, runtime) : manifests)
    .filter(({ object }) => isAppliedByDeploy(object))
    .map(({ object }) => (json ? `${JSON.stringify(object)}\n` : toYaml(object)))
    .join('')
}

async function renderOffline(
  settings: Settings,
  runtime: Runtime,
): Promise<ManifestFile | undefined> {
  const { chart, release, namespace = 'default' } = settings
  if (!chart || !release) return undefined
  const request = { ...settings, chart, release, namespace }
  const rendered = await withChartRenderer(request, runtime, (render) => render('install'))
  runtime.reporter.notice({
    message: 'the chart was rendered without a cluster, so a deploy may apply something else',
    detail: `It is rendered as an install in namespace ${namespace}. \`lookup\` finds nothing, \`.Capabilities\` has Helm's defaults, and generated passwords are new.`,
    next: 'use plan to see what a deploy would apply.',
  })
  return rendered
}

/** Only a cluster knows which kinds are namespaced, so this moves just the objects that specify a namespace. */
function moveOffline(
  manifests: Manifest[],
  { namespace }: Settings,
  { host }: Runtime,
): Manifest[] {
  if (!namespace) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: 'namespace: required to render with override-namespace',
      next: 'add --namespace, because render does not read the kubeconfig.',
    })
  }
  const from = namespacesToLeave(manifests, namespace)
  return withoutDuplicates(
    manifests.map((manifest) => moveToNamespace(manifest, from, namespace)),
    host.cwd,
  )
}

/** Returns the output of `status`: one line with the health of each saved object. */
export async function renderStatus(
  settings: Settings,
  runtime: Runtime,
  { json, style }: OutputFormat,
): Promise<string> {
  const objects = await readObjects(settings.manifests, runtime)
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
