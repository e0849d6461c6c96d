// Renders the `chart` input against the cluster. A chart's output depends on the state of its
// release, so this happens under the release's lock, and not when the files are read.
import { withChartRenderer } from '../manifests/chart/render.js'
import { loadManifests } from '../manifests/load.js'
import { OutdatedPlanError } from '../release/release.js'
import { renderForRelease } from './chart/operation.js'
import { withLiveValues } from './chart/random-values.js'
import { withClusterRenderer } from './chart/renderer.js'
import type { ModeRunner } from './context.js'

/** Gives a mode the chart's objects, and those of `manifests`. Without `chart`, it does nothing. */
export function withChart(runMode: ModeRunner): ModeRunner {
  return async (context, manifests) => {
    const { chart, release } = context.settings
    if (!chart || !release) return runMode(context, manifests)

    const renderAndRun = async (): Promise<void> => {
      const { settings, namespace, api } = context
      const readContext = { ...context, signal: api.signal }
      const { operation, rendered } = await withChartRenderer(
        { ...settings, chart, release, namespace },
        readContext,
        (render) =>
          withClusterRenderer(context, render, async (renderer) => {
            const first = await renderForRelease(context, renderer)
            return { ...first, rendered: await withLiveValues(context, renderer, first) }
          }),
      )
      const { manifests, skippedInputs } = await loadManifests(settings, readContext, rendered)
      await runMode({ ...context, operation, skippedInputs }, manifests)
    }
    // Another run installed the release first, so this one is an upgrade, and `lookup` finds more.
    await renderAndRun().catch((error: unknown) => {
      if (!(error instanceof OutdatedPlanError)) throw error
      context.reporter.info(error.message)
      return renderAndRun()
    })
  }
}
