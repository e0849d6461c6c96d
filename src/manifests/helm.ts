import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import { digString } from '../model/json.js'
import type { Directives } from '../model/manifest.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { Document } from './parse/documents.js'

// These are far enough from zero that hooks run before or after any stage that a user would set.
const PRE_HOOK_STAGE = -1_000_000
const POST_HOOK_STAGE = 1_000_000

// If an object has several hooks, the first match here decides. Install hooks come first, because
// an order that works for an install also works for an upgrade.
const HOOK_STAGES = Object.entries({
  'pre-install': PRE_HOOK_STAGE,
  'post-install': POST_HOOK_STAGE,
  'pre-upgrade': PRE_HOOK_STAGE,
  'post-upgrade': POST_HOOK_STAGE,
})

function hooksOf(object: KubeObject): string[] {
  const hooks = digString(object, 'metadata', 'annotations', 'helm.sh/hook') ?? ''
  return hooks.toLowerCase().match(/[^\s,]+/g) ?? []
}

/** Whether the object is a hook that Helm runs only for a test, a delete or a rollback. */
export function isNonDeployHook(object: KubeObject): boolean {
  const hooks = hooksOf(object)
  return hooks.length > 0 && hooks.every((hook) => /^test|-(delete|rollback)$/.test(hook))
}

/** Returns the directives that make an install or upgrade hook run as it would under Helm. */
export function hookDirectivesOf(object: KubeObject): Pick<Directives, 'stage' | 'recreate'> {
  const hooks = hooksOf(object)
  const baseStage = HOOK_STAGES.find(([hook]) => hooks.includes(hook))?.[1]
  if (baseStage === undefined) return {}
  const weight = Number(digString(object, 'metadata', 'annotations', 'helm.sh/hook-weight'))
  const stage = baseStage + (Number.isSafeInteger(weight) ? weight : 0)
  const runsOnce = ['Job.batch', 'Pod'].includes(groupKindOf(object))
  return runsOnce ? { stage, recreate: 'always' } : { stage }
}

/**
 * Sets the source of each document that Helm rendered to its template file. The source has no line
 * numbers, because the lines of the output do not match those of the template.
 */
export function linkToHelmTemplates<T extends Document>(documents: T[], cwd: string): T[] {
  if (!documents.some(({ helmTemplate }) => helmTemplate)) return documents
  const chartFolders = findChartFolders(cwd)
  return documents.map((document) => {
    const { helmTemplate } = document
    if (!helmTemplate) return document
    const [chartName = '', ...pathInChart] = helmTemplate.split('/')
    const folder = chartFolders.get(chartName)
    const file = folder ? join(folder, ...pathInChart) : resolve(cwd, helmTemplate)
    return { ...document, source: { file } }
  })
}

/**
 * Maps the name of each chart below `cwd` to its folder. A `# Source:` path starts with the chart's
 * name, which may differ from the folder's name.
 */
function findChartFolders(cwd: string): Map<string, string> {
  const folders = new Map<string, string>()
  const options = { cwd, absolute: true, deep: 4, followSymbolicLinks: false }
  for (const file of globSync('**/Chart.yaml', { ...options, ignore: ['**/node_modules/**'] })) {
    const name = readChartName(file)
    if (name) folders.set(name, dirname(file))
  }
  return folders
}

function readChartName(file: string): string | undefined {
  try {
    return /^name: *["']?([\w.-]+)/m.exec(readFileSync(file, 'utf8'))?.[1]
  } catch {
    // The name only improves positions, so an unreadable chart must not fail the run.
    return undefined
  }
}
