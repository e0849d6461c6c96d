// Downloads what a chart needs. Helm signs in to registries as it does for the user's own commands.
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { ProblemError } from '../../model/problem.js'
import { helmMessageOf, type ProgramContext, ProgramError, runHelm } from './helm-program.js'
import { readDependencies } from './source.js'

export interface FetchContext extends ProgramContext {
  reporter: { info(message: string): void }
  /** An empty private folder, which is deleted after rendering. */
  temp: string
}

const LOOPBACK_REGISTRY = /^oci:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/

/** Downloads the chart once, so that every render reads the same one. Returns the archive's path. */
export async function pullChart(
  context: FetchContext,
  reference: string,
  version?: string,
): Promise<string> {
  const { reporter, temp } = context
  const versionFlags = version ? [`--version=${version}`] : []
  await download(
    context,
    ['pull', reference, `--destination=${temp}`, ...versionFlags],
    [reference],
  ).catch(
    explainFailure(
      `could not pull ${reference}`,
      'check the reference and chart-version. For a private registry, run helm registry login in an earlier step.',
    ),
  )
  const [archive = ''] = await readdir(temp)
  reporter.info(`Pulled ${archive} from ${reference}`)
  return join(temp, archive)
}

/** Fills the chart's charts/ folder if a dependency is missing from it, with the versions in Chart.lock. */
export async function buildMissingDependencies(
  context: FetchContext,
  folder: string,
): Promise<void> {
  const repositories = [...new Set(readDependencies(folder).map(({ repository }) => repository))]
  if (repositories.length === 0) return
  const list = await runHelm(context, ['dependency', 'list', folder])
  if (!/\tmissing\s*$/m.test(list.toString())) return

  context.reporter.info("Building the chart's dependencies")
  const build = (buildContext: ProgramContext): Promise<void> =>
    download(buildContext, ['dependency', 'build', folder], repositories)
  await build(context)
    .catch(async (error: unknown) => {
      // With a Chart.lock, Helm refuses the URL of a repository that has not been added.
      if (!hasMessage(error, 'no repository definition for http')) throw error
      await build(await withRepositories(context, repositories))
    })
    .catch(
      explainFailure(
        "could not build the chart's dependencies",
        'run helm dependency update if Chart.lock is out of date. For a private repository, run helm repo add or helm registry login in an earlier step.',
      ),
    )
}

/** Adds the repositories to a list of our own, and leaves the user's list unchanged. */
async function withRepositories(
  { host, signal, temp }: FetchContext,
  repositories: string[],
): Promise<ProgramContext> {
  const env = {
    ...host.env,
    HELM_REPOSITORY_CONFIG: join(temp, 'repositories.yaml'),
    HELM_REPOSITORY_CACHE: join(temp, 'repositories'),
  }
  const context = { host: { ...host, env }, signal }
  for (const [index, url] of repositories.entries()) {
    if (/^https?:/.test(url)) await runHelm(context, ['repo', 'add', `repository-${index}`, url])
  }
  return context
}

/** As with Docker, only a registry on this machine may do without TLS. */
async function download(context: ProgramContext, args: string[], urls: string[]): Promise<void> {
  const isLocal = urls.every((url) => !url.startsWith('oci:') || LOOPBACK_REGISTRY.test(url))
  await runHelm(context, args).catch((error: unknown) => {
    if (!isLocal || !hasMessage(error, 'server gave HTTP response to HTTPS client')) throw error
    return runHelm(context, [...args, '--plain-http'])
  })
}

function hasMessage(error: unknown, text: string): boolean {
  return error instanceof ProgramError && error.stderr.includes(text)
}

function explainFailure(message: string, next: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ProgramError)) throw error
    const detail = helmMessageOf(error).replaceAll(/(?<=:\/\/)[^\s/]+@/g, '')
    throw new ProblemError({ reason: 'InvalidInput', message: `chart: ${message}`, detail, next })
  }
}
