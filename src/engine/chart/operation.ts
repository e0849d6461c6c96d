// Renders a chart as an install or as an upgrade, whichever the release needs.
import { manifestOf } from '../../manifests/directives.js'
import type { ManifestFile } from '../../manifests/files/read.js'
import type { Operation } from '../../model/operation.js'
import { resolvedObject } from '../../plan/plan.js'
import { readInstallState } from '../../planner/install-state.js'
import { findOperation } from '../../release/operation.js'
import type { RenderContext } from './context.js'
import { objectsOf, refOf } from './objects.js'
import type { ClusterRenderer } from './renderer.js'

export interface FirstRender {
  operation: Operation
  rendered: ManifestFile
}

/** An app that was deployed without `release` has no record, so only its objects show that it is installed. */
export async function renderForRelease(
  context: RenderContext,
  renderer: ClusterRenderer,
): Promise<FirstRender> {
  const renderAs = async (operation: Operation): Promise<FirstRender> => {
    context.reporter.info(`Rendering the chart as an ${operation}`)
    return { operation, rendered: await renderer.render(operation) }
  }
  const recorded = await findOperation(context)
  if (recorded) return renderAs(recorded)

  const install = await renderAs('install')
  if (!(await isInstalled(context, install.rendered))) return install
  context.reporter.info("The chart's objects exist already")
  return renderAs('upgrade')
}

async function isInstalled(context: RenderContext, rendered: ManifestFile): Promise<boolean> {
  const objects = await Promise.all(
    objectsOf(rendered).map(async (object) => {
      const resource = await context.discovery.find(object.apiVersion, object.kind)
      if (!resource?.namespaced) return []
      const { namespace, name } = refOf(context, object)
      return resolvedObject({ resource, namespace, name }, manifestOf(object))
    }),
  )
  return (await readInstallState(context.api, objects.flat())).isInstalled
}
