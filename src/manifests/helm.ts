import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import { digString } from '../model/json.js'
import type { Directives } from '../model/manifest.js'
import { groupKindOf, type KubeObject } from '../model/object.js'
import type { Document } from './documents.js'

// Hooks go before or after every stage that a person would write.
const BEFORE = -1_000_000
const AFTER = 1_000_000

// Where an object has several hooks, the first here decides: an order that installs also upgrades.
const HOOK_STAGES = Object.entries({
  'pre-install': BEFORE,
  'post-install': AFTER,
  'pre-upgrade': BEFORE,
  'post-upgrade': AFTER,
})

function hooksOf(object: KubeObject): string[] {
  const hooks = digString(object, 'metadata', 'annotations', 'helm.sh/hook') ?? ''
  return hooks.toLowerCase().match(/[^\s,]+/g) ?? []
}

/** A hook that Helm runs only to test, delete or roll back, and never to deploy. */
export function isIdleHook(object: KubeObject): boolean {
  const hooks = hooksOf(object)
  return hooks.length > 0 && hooks.every((hook) => /^test|-(delete|rollback)$/.test(hook))
}

/** What an install or upgrade hook implies. */
export function hookDirectives(object: KubeObject): Pick<Directives, 'stage' | 'recreate'> {
  const hooks = hooksOf(object)
  const base = HOOK_STAGES.find(([hook]) => hooks.includes(hook))?.[1]
  if (base === undefined) return {}
  const weight = Number(digString(object, 'metadata', 'annotations', 'helm.sh/hook-weight'))
  const stage = base + (Number.isSafeInteger(weight) ? weight : 0)
  const runsOnce = ['Job.batch', 'Pod'].includes(groupKindOf(object))
  return runsOnce ? { stage, recreate: 'always' } : { stage }
}

/** Points each document that Helm rendered at its template, whose lines are not the output's. */
export function traceTemplates(documents: Document[], cwd: string): Document[] {
  let charts: Map<string, string> | undefined

  function fileOf(template: string): string {
    const [chart = '', ...rest] = template.split('/')
    const folder = (charts ??= chartFolders(cwd)).get(chart)
    return folder ? join(folder, ...rest) : resolve(cwd, template)
  }

  return documents.map((document) => {
    const { template } = document
    return template ? { ...document, locate: () => ({ file: fileOf(template) }) } : document
  })
}

/** A `# Source:` path starts with the chart's name, which need not be its folder's. */
function chartFolders(cwd: string): Map<string, string> {
  const folders = new Map<string, string>()
  const options = { cwd, absolute: true, deep: 4, followSymbolicLinks: false }
  for (const file of globSync('**/Chart.yaml', { ...options, ignore: ['**/node_modules/**'] })) {
    const name = /^name: *["']?([\w.-]+)/m.exec(readFileSync(file, 'utf8'))?.[1]
    if (name) folders.set(name, dirname(file))
  }
  return folders
}
