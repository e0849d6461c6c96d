import { readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import type { Document } from './parse/documents.js'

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
