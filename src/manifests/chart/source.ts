// Finds the chart that the `chart` input names, and the file behind each path in Helm's output.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { digList, digString } from '../../model/json.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { type ParsedFile, parseFile } from '../parse/documents.js'
import { InputBudget } from '../parse/limits.js'

export interface ChartSource {
  type: 'folder' | 'archive' | 'oci'
  /** An absolute path, or an `oci://` reference. */
  location: string
}

export interface ChartDependency {
  /** The name under which Helm renders it. */
  alias: string
  name: string
  repository: string
}

export function findChart(chart: string, cwd: string): ChartSource {
  const reject = (problem: string, next: string): never => {
    throw new ProblemError({ reason: 'InvalidInput', message: `chart: ${problem}`, next })
  }
  if (/^\w+:\/\/[^/]*@/.test(chart)) {
    reject('the URL contains a user name or password', 'sign in with helm registry login instead.')
  }
  if (chart.startsWith('oci://')) return { type: 'oci', location: chart }

  const path = resolve(cwd, chart)
  const location = basename(path) === 'Chart.yaml' ? dirname(path) : path
  if (!existsSync(location)) {
    reject(
      `"${chart.replace(/\?.*/, '')}" does not exist`,
      "give a chart's folder, a .tgz file or an oci:// reference. Check out the repository first, or fetch a chart from an HTTP repository with helm pull.",
    )
  }
  if (!statSync(location).isDirectory()) return { type: 'archive', location }
  if (!existsSync(join(location, 'Chart.yaml'))) {
    reject(
      `"${chart}" has no Chart.yaml`,
      "give the folder that contains the chart's Chart.yaml, or pass plain YAML files as manifests.",
    )
  }
  return { type: 'folder', location }
}

/** Charts of apiVersion v1 list their dependencies in requirements.yaml. */
export function readDependencies(folder: string): ChartDependency[] {
  return parseFiles(folder, 'Chart.yaml', 'requirements.yaml')
    .flatMap(({ documents }) => documents)
    .flatMap(({ value }) => digList(value, 'dependencies'))
    .map((dependency) => {
      const name = digString(dependency, 'name') ?? ''
      const alias = digString(dependency, 'alias') ?? name
      return { name, alias, repository: digString(dependency, 'repository') ?? '' }
    })
}

/** Helm does not say in which folder a file is that it cannot load, and may quote the file. */
export function findSyntaxProblems({ type, location }: ChartSource): Problem[] {
  if (type !== 'folder') return []
  return parseFiles(location, 'Chart.yaml', 'values.yaml').flatMap(({ problems }) => problems)
}

function parseFiles(folder: string, ...names: string[]): ParsedFile[] {
  return names
    .map((name) => join(folder, name))
    .filter((file) => existsSync(file))
    .map((file) => parseFile(readFileSync(file), file, new InputBudget()))
}

/**
 * Returns the file for a path such as `shop/charts/db/templates/secret.yaml`, which starts with the
 * chart's name. The file does not exist if it is inside an archive.
 */
export function templateFileOf(source: ChartSource, helmPath: string, cwd: string): string {
  if (source.type !== 'folder') return resolve(cwd, helmPath)
  return findInFolder(source.location, helmPath.split('/').slice(1))
}

function findInFolder(folder: string, segments: string[]): string {
  const [first, alias, ...rest] = segments
  if (first !== 'charts' || !alias) return join(folder, ...segments)
  const dependency = readDependencies(folder).find((each) => each.alias === alias)
  const subchart = dependency?.repository.startsWith('file://')
    ? resolve(folder, dependency.repository.slice('file://'.length))
    : join(folder, 'charts', dependency?.name ?? alias)
  return findInFolder(subchart, rest)
}
