// Connects Helm to the cluster, through a relay.
import { getCrdResources } from '../../cluster/discovery.js'
import { toProblems } from '../../cluster/problems.js'
import { type Relay, startRelay } from '../../cluster/relay.js'
import { type ApiResource, pathOf, SECRETS } from '../../cluster/resource.js'
import { type Render, UnknownKindsError } from '../../manifests/chart/render.js'
import type { ManifestFile } from '../../manifests/files/read.js'
import { digList, digMap, digString } from '../../model/json.js'
import { idOfObject, type KubeObject, objectIdOf, type ObjectRef } from '../../model/object.js'
import type { Operation } from '../../model/operation.js'
import { ProblemError } from '../../model/problem.js'
import { registerSecret } from '../../redact/register-secret.js'
import type { RenderContext } from './context.js'

/** Every render sees the cluster as the first one did. */
export interface ClusterRenderer {
  render(operation: Operation): Promise<ManifestFile>
  /** Renders an install in a cluster that does not have these Secrets yet. */
  renderWithout(secrets: readonly ObjectRef[]): Promise<ManifestFile>
  /** Whether a render has read this Secret from the cluster. */
  hasRead(secret: ObjectRef): boolean
}

const CRDS_FOLDER = /(?<![\\/]templates)[\\/]crds[\\/]/

export async function withClusterRenderer<T>(
  {
    api,
    discovery,
    random,
    reporter,
  }: Pick<RenderContext, 'api' | 'discovery' | 'random' | 'reporter'>,
  renderChart: Render,
  work: (renderer: ClusterRenderer) => Promise<T>,
): Promise<T> {
  const pending: ApiResource[] = []
  const hiddenPaths = new Set<string>()
  const readSecretIds = new Set<string>()
  const onRead = (body: unknown): void => {
    for (const secret of secretsIn(body)) {
      // An error of the chart may quote a Secret that it looked up.
      registerSecret(reporter.redactor, secret)
      readSecretIds.add(idOfObject(secret))
    }
  }
  const relay = await startRelay(api, { random, pending, hiddenPaths, onRead })

  /** Returns whether Helm will see any kind that it did not see before. */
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

  /**
   * Helm gives up on a request after 32 s, when it may still be being retried. Returns whether any such
   * request has since succeeded, in which case another render gets its result at once.
   */
  async function waitForSlowReads(): Promise<boolean> {
    return (await relay.finishAbandonedReads()) && relay.errors.length === 0
  }

  async function render(operation: Operation): Promise<ManifestFile> {
    let rendered: ManifestFile
    try {
      rendered = await renderChart(operation, relay.url)
    } catch (error) {
      if (await waitForSlowReads()) return render(operation)
      throwIfReadFailed(relay, error)
      // A CRD of this deploy may define them. If none does, planning says so, with the line.
      const kinds = error instanceof UnknownKindsError ? error.kinds : []
      const plurals = kinds.map((each) => ({ ...each, plural: `${each.kind.toLowerCase()}s` }))
      if (await addPending(plurals.map((each) => ({ ...each, namespaced: true })))) {
        return render(operation)
      }
      throw error
    }
    // Helm may carry on without a part of discovery, and would then leave objects out.
    if (await waitForSlowReads()) return render(operation)
    throwIfReadFailed(relay)
    // As in Helm, `.Capabilities` includes the kinds in the chart's crds/ folders.
    const defined = rendered.documents
      .filter(({ source }) => CRDS_FOLDER.test(source.file))
      .flatMap(({ value }) => getCrdResources(value as KubeObject))
    return (await addPending(defined)) ? render(operation) : rendered
  }

  function renderWithout(secrets: readonly ObjectRef[]): Promise<ManifestFile> {
    for (const { namespace, name } of secrets) hiddenPaths.add(pathOf(SECRETS, namespace, name))
    return render('install').finally(() => hiddenPaths.clear())
  }

  try {
    return await work({
      render,
      renderWithout,
      hasRead: (ref) => readSecretIds.has(objectIdOf(ref)),
    })
  } finally {
    relay.close()
  }
}

/** A failed read is reported in our own terms, at the position of the error that it caused in Helm. */
function throwIfReadFailed({ errors }: Relay, renderError?: unknown): void {
  if (errors.length === 0) return
  const position =
    renderError instanceof ProblemError ? renderError.problems[0]?.position : undefined
  throw new ProblemError(toProblems(errors[0]).map((problem) => ({ ...problem, position })))
}

function secretsIn(body: unknown): KubeObject[] {
  const kind = digString(body, 'kind')
  if (kind === 'Secret') return [body as KubeObject]
  // The items of a list have no kind.
  const items = kind === 'SecretList' ? digList(body, 'items') : []
  return items.map((item) => ({ ...digMap(item), apiVersion: 'v1', kind: 'Secret' }) as KubeObject)
}
