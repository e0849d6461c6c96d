// Renders the `chart` input against the cluster. A chart's output depends on the state of its
// release, so this happens under the release's lock, and not when the files are read.
import { getCrdResources } from '../cluster/discovery.js'
import { type Relay, startRelay } from '../cluster/relay.js'
import type { ApiResource } from '../cluster/resource.js'
import { type Render, UnknownKindsError, withChartRenderer } from '../manifests/chart/render.js'
import type { ManifestFile } from '../manifests/files/read.js'
import { loadManifests } from '../manifests/load.js'
import { digList, digMap, digString } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import { ProblemError } from '../model/problem.js'
import { toProblems } from '../cluster/problems.js'
import type { Redactor } from '../redact/redactor.js'
import { registerSecret } from '../redact/register-secret.js'
import { OutdatedPlanError } from '../release/release.js'
import type { ModeRunner, RunContext } from './context.js'
import { findOperation } from './operation.js'
import { keepRandomValues } from './random-values.js'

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
        { ...settings, chart, release, namespace, operation },
        readContext,
        (render) => renderAgainstCluster(context, render),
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

async function renderAgainstCluster(context: RunContext, render: Render): Promise<ManifestFile> {
  const { api, discovery, random, reporter } = context
  const pending: ApiResource[] = []
  const relay = await startRelay(api, {
    random,
    pending,
    onRead: (body) => registerSecretsIn(body, reporter.redactor),
  })

  /** Returns whether any of `resources` is news to Helm. */
  async function addPending(resources: readonly ApiResource[]): Promise<boolean> {
    const count = pending.length
    const served = await Promise.all(
      resources.map(({ apiVersion, kind }) => discovery.find(apiVersion, kind)),
    )
    for (const resource of resources.filter((_, index) => !served[index])) {
      const { apiVersion, kind } = resource
      const isListed = pending.some((each) => each.apiVersion === apiVersion && each.kind === kind)
      if (!isListed) pending.push(resource)
    }
    return pending.length > count
  }

  async function renderWithAllKinds(): Promise<ManifestFile> {
    let rendered: ManifestFile
    try {
      rendered = await renderThrough(relay, render)
    } catch (error) {
      // A CRD of this deploy may define them. If none does, planning says so, with the line.
      const kinds = error instanceof UnknownKindsError ? error.kinds : []
      const resources = kinds.map((kind) => ({
        ...kind,
        plural: `${kind.kind.toLowerCase()}s`,
        namespaced: true,
      }))
      if (await addPending(resources)) return renderWithAllKinds()
      throw error
    }
    // As in Helm, `.Capabilities` includes the kinds in the chart's crds/ folders.
    const defined = rendered.documents
      .filter(({ source }) => /(?<![\\/]templates)[\\/]crds[\\/]/.test(source.file))
      .flatMap(({ value }) => getCrdResources(value as KubeObject))
    return (await addPending(defined)) ? renderWithAllKinds() : rendered
  }

  try {
    const rendered = await renderWithAllKinds()
    await keepRandomValues(context, rendered, renderWithAllKinds)
    return rendered
  } finally {
    relay.close()
  }
}

/** A failed read is reported in our own terms, with the position that Helm gives for it. */
async function renderThrough(relay: Relay, render: Render): Promise<ManifestFile> {
  const outcome = await render(relay.url).catch((error: unknown) => {
    if (relay.errors.length === 0 || !(error instanceof ProblemError)) throw error
    return error
  })
  if (relay.errors.length === 0 && !(outcome instanceof ProblemError)) return outcome
  // Helm may carry on without a part of discovery, and would then leave objects out.
  const position = outcome instanceof ProblemError ? outcome.problems[0]?.position : undefined
  throw new ProblemError(toProblems(relay.errors[0]).map((problem) => ({ ...problem, position })))
}

/** An error of the chart may quote a Secret that it looked up. */
function registerSecretsIn(body: unknown, redactor: Redactor): void {
  const kind = digString(body, 'kind')
  const secrets = kind === 'SecretList' ? digList(body, 'items') : kind === 'Secret' ? [body] : []
  for (const secret of secrets) {
    registerSecret(redactor, { ...digMap(secret), apiVersion: 'v1', kind: 'Secret' } as KubeObject)
  }
}
