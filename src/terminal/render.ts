import type { Runtime } from '../engine/runtime.js'
import { withChartRenderer } from '../manifests/chart/render.js'
import { withoutDuplicates } from '../manifests/duplicates.js'
import type { ManifestFile } from '../manifests/files/read.js'
import { loadManifests } from '../manifests/load.js'
import { moveToNamespace, namespacesToLeave } from '../manifests/override-namespace.js'
import { isAppliedByDeploy } from '../model/hook.js'
import type { Manifest } from '../model/manifest.js'
import { ProblemError } from '../model/problem.js'
import type { Settings } from '../settings/settings.js'
import { toYaml } from './yaml.js'

/** Returns the output of `render`: the parsed objects. It is not redacted, because it is meant to be applied. */
export async function renderManifests(
  settings: Settings,
  runtime: Runtime,
  { json }: { json: boolean },
): Promise<string> {
  const { manifests } = await loadManifests(settings, runtime, await renderChart(settings, runtime))
  return (settings.overrideNamespace ? overrideNamespace(manifests, settings, runtime) : manifests)
    .filter(({ object }) => isAppliedByDeploy(object))
    .map(({ object }) => (json ? `${JSON.stringify(object)}\n` : toYaml(object)))
    .join('')
}

async function renderChart(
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
function overrideNamespace(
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
