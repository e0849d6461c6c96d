// Reads the manual's YAML examples with the parsers that a run uses.

import { expect, test } from '@jest/globals'
import { loadAll } from 'js-yaml'
import { INPUTS } from '../../src/settings/inputs.js'
import { parseSettings } from '../../src/settings/parse.js'
import { mistakesIn } from '../checks/fixtures.js'
import { examplesIn, findExample } from '../e2e/support/doc-examples.js'
import { workspace } from '../manifests/workspace.js'
import { PAGES } from './pages.js'

type Inputs = Record<string, string | number | boolean>

const EXAMPLES = PAGES.flatMap((page) =>
  examplesIn(page)
    .filter(({ language }) => language === 'yaml')
    .map(({ heading, text }) => ({ title: `${page}, "${heading}"`, text })),
)

/** Stand-ins for the expressions whose input has a strict format. Any other expression becomes "1". */
const EXPRESSION_VALUES: Record<string, string> = { 'needs.canary.outputs.candidate': '5d41402a' }

/** The inputs of every kube-rollout step in a workflow, or in a part of one. */
function stepInputsIn(node: unknown): Inputs[] {
  if (typeof node !== 'object' || node === null) return []
  const { uses, with: inputs } = node as { uses?: string; with?: Inputs }
  if (Array.isArray(node) || !inputs) return Object.values(node).flatMap(stepInputsIn)
  return !uses || uses.includes('/kube-rollout@') ? [inputs] : []
}

function readmeCanary(): Inputs {
  const [deploy] = stepInputsIn(loadAll(findExample('README.md', 'kube-rollout')))
  const [added] = loadAll(examplesIn('README.md')[1].text) as Inputs[]
  return { ...deploy, ...added }
}

const STEPS = [
  { title: "README.md's canary", inputs: readmeCanary() },
  ...EXAMPLES.flatMap(({ title, text }) =>
    stepInputsIn(loadAll(text)).map((inputs) => ({ title, inputs })),
  ),
]

// The API server's own configuration file is no manifest.
const MANIFESTS = EXAMPLES.filter(({ text }) => /^apiVersion: (?!apiserver\.config)/.test(text))

test('the manual has steps and manifests to check', () => {
  expect(STEPS.length).toBeGreaterThan(20)
  expect(MANIFESTS.length).toBeGreaterThan(5)
})

test.each(STEPS)('the inputs in $title are valid', async ({ inputs }) => {
  const read = (name: string): string =>
    String(inputs[name] ?? '').replaceAll(
      /\$\{\{ (.*?) \}\}/g,
      (_, expression: string) => EXPRESSION_VALUES[expression] ?? '1',
    )

  expect(INPUTS.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(inputs)))
  expect(() => parseSettings(read)).not.toThrow()
  expect(await mistakesIn(read('checks') || '[]')).toEqual([])
})

test.each(MANIFESTS)('the manifest in $title loads without a warning', async ({ text }) => {
  const project = workspace(text)

  expect(await project.objects()).toHaveLength(loadAll(text).length)
  expect(project.warnings).toEqual([])
})
