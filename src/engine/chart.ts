// Renders the `chart` input against the cluster. A chart's output depends on the state of its
// release, so this happens under the release's lock, and not when the files are read.
import { withChartRenderer } from '../manifests/chart/render.js'
import { loadManifests } from '../manifests/load.js'
import { OutdatedPlanError } from '../release/release.js'
import { renderWithLiveValues } from './chart-random-values.js'
import { withClusterRenderer } from './chart-renderer.js'
import type { ModeRunner } from './context.js'
import { findOperation } from './operation.js'

/** Gives a mode the chart's objects, and those of `manifests`. Without `chart`, it does nothing. */
export function withChart(runMode: ModeRunner): ModeRunner {
  return async (context, manifests) => {
    const { chart, release } = context.settings
    if (!chart || !release) return runMode(context, manifests)

    const renderAndRun = async (): Promise<void> => {
      const { settings, namespace, api, reporter } = context
      const operation = (await findOperation(context)) ?? 'install'
      const readContext = { ...context, signal: api.signal }
      reporter.info(`Rendering the chart as an ${operation}`)
      const rendered = await withChartRenderer(
        { ...settings, chart, release, namespace },
        readContext,
        (render) =>
          withClusterRenderer(context, render, (renderer) =>
            renderWithLiveValues(context, renderer, operation),
          ),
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
