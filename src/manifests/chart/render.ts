// The entry point of this folder, which renders a chart with the `helm` program.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, relative, sep } from 'node:path'
import memoize from 'memoize'
import type { Assignment } from '../../model/assignment.js'
import type { TypeMeta } from '../../model/object.js'
import type { Operation } from '../../model/operation.js'
import { ProblemError } from '../../model/problem.js'
import type { Redactor } from '../../redact/redactor.js'
import type { ManifestFile, ReadContext } from '../files/read.js'
import { explainHelmError, findUnknownKinds } from './errors.js'
import { buildMissingDependencies, type FetchContext, pullChart } from './fetch.js'
import { helmMessageOf, ProgramError, readHelmVersion, runHelm } from './helm-program.js'
import { withIntegerValues } from './integers.js'
import { findProblems, parseOutput } from './output.js'
import { type ChartSource, findChart, findSyntaxProblems, templateFileOf } from './source.js'
import { mergeValues, readValuesFiles, serializeValues } from './values.js'

/** The inputs that determine what a chart renders. */
export interface ChartRequest {
  chart: string
  chartVersion?: string
  values: string[]
  set: Assignment[]
  release: string
  namespace: string
}

export interface ChartContext extends ReadContext {
  reporter: ReadContext['reporter'] & FetchContext['reporter'] & { redactor: Redactor }
}

/** Renders the chart. Without the URL of a server, `lookup` finds nothing. */
export type Render = (operation: Operation, serverUrl?: string) => Promise<ManifestFile>

/** The templates rendered, but Helm printed nothing because the cluster does not serve these kinds. */
export class UnknownKindsError extends ProblemError {
  constructor(
    readonly kinds: TypeMeta[],
    ...problems: ConstructorParameters<typeof ProblemError>
  ) {
    super(...problems)
  }
}

/** Gets the chart and its values ready, and lets `work` render it any number of times. */
export async function withChartRenderer<T>(
  request: ChartRequest,
  context: ChartContext,
  work: (render: Render) => Promise<T>,
): Promise<T> {
  for (const { value } of request.set) {
    if (value !== null && typeof value !== 'boolean') {
      context.reporter.redactor.addSecret(String(value))
    }
  }
  const temp = await mkdtemp(join(tmpdir(), 'kube-rollout-'))
  try {
    return await work(await createRenderer(request, { ...context, temp }))
  } finally {
    await rm(temp, { recursive: true, force: true })
  }
}

async function createRenderer(
  request: ChartRequest,
  context: ChartContext & FetchContext,
): Promise<Render> {
  const { cwd } = context.host
  const source = findChart(request.chart, cwd)
  const valuesFiles = await readValuesFiles(request.values, context)
  const values = mergeValues(
    valuesFiles.map(({ value }) => value),
    request.set,
  )
  const fileOf = memoize((helmPath: string) => templateFileOf(source, helmPath, cwd))
  const setPaths = request.set.map(({ path }) => path)

  function explain(error: unknown): never {
    if (!(error instanceof ProgramError)) throw error
    const message = helmMessageOf(error)
    const syntaxProblems = message.startsWith('cannot load') ? findSyntaxProblems(source) : []
    if (syntaxProblems.length > 0) throw new ProblemError(syntaxProblems)
    const problems = explainHelmError(message, { fileOf, valuesFiles, setPaths })
    const kinds = findUnknownKinds(message)
    throw kinds.length > 0 ? new UnknownKindsError(kinds, problems) : new ProblemError(problems)
  }

  const helmVersion = await readHelmVersion(context).catch(explain)
  const chart = await fetchChart(context, source, request.chartVersion)
    .then((path) =>
      withIntegerValues(context, { path, isFolder: source.type === 'folder' }, values),
    )
    .catch(explain)
  const path =
    source.type === 'oci' ? source.location : relative(cwd, source.location).replaceAll(sep, '/')

  return async (operation, serverUrl) => {
    const args = [
      ...['template', request.release, chart, `--namespace=${request.namespace}`],
      ...['--values=-', '--include-crds'],
      ...(operation === 'upgrade' ? ['--is-upgrade'] : []),
    ]
    const stdin = serializeValues(values)
    const online = (...flags: string[]): Promise<Buffer> =>
      runHelm(context, [...args, ...(serverUrl ? serverFlags(helmVersion) : []), ...flags], {
        env: { HELM_KUBEAPISERVER: serverUrl },
        stdin,
      })
    const offline = (): Promise<Buffer> => runHelm(context, args, { stdin })

    const output = await online().catch(async (error: unknown) => {
      const rejected = await readRejectedOutput(error, { online, offline })
      const problems = rejected ? findProblems(parseOutput(rejected, fileOf)) : []
      if (problems.length > 0) throw new ProblemError(problems)
      return explain(error)
    })
    return { ...parseOutput(output, fileOf), path: path || '.', entry: request.chart }
  }
}

/**
 * Helm prints nothing if it rejects what the templates rendered, and its error has no line of a
 * template. This gets the text, so that our own checks can find the line.
 */
async function readRejectedOutput(
  error: unknown,
  run: Record<'online' | 'offline', (...flags: string[]) => Promise<Buffer>>,
): Promise<Buffer | undefined> {
  const stdoutOf = (failure: unknown): Buffer => {
    if (failure instanceof ProgramError) return failure.stdout
    throw failure
  }
  const stderr = error instanceof ProgramError ? error.stderr : ''
  if (stderr.includes('YAML parse error')) return run.online('--debug').catch(stdoutOf)
  // Without a cluster, Helm does not decode the objects.
  return stderr.includes('unable to decode') ? run.offline().catch(stdoutOf) : undefined
}

async function fetchChart(
  context: FetchContext,
  { type, location }: ChartSource,
  version?: string,
): Promise<string> {
  if (type === 'oci') return pullChart(context, location, version)
  if (type === 'folder') await buildMissingDependencies(context, location)
  return location
}

function serverFlags(helmVersion: number): string[] {
  return [
    '--dry-run=server',
    // Without it, Helm 3 uses a built-in `.Capabilities`. Helm 4 rejects it.
    ...(helmVersion === 3 ? ['--validate'] : []),
    // Our own dry run checks both the objects and who owns them.
    '--disable-openapi-validation',
    '--take-ownership',
  ]
}
