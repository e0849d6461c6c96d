// The formats of the inputs that describe a Helm chart, and the rules between them.
import type { Assignment } from '../model/assignment.js'
import type { FieldPath } from '../model/json.js'
import { InvalidValue, type ValueFormat } from './formats.js'
import type { GivenInputs, InputMistakes } from './rule.js'
import type { Settings } from './settings.js'

const KEY_PART = /((?:[^\\.[\]\s]|\\.)+)((?:\[\d{1,4}\])*)(?:\.(?!$)|$)/gy
const MAX_KEY_PARTS = 30
const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
])

const CHART_ONLY_INPUTS = [
  ['chartVersion', 'chart-version'],
  ['values', 'values'],
  ['set', 'set'],
] as const

/** `KEY=VALUE`, with the keys and the types of Helm's `--set`. The rest of the line is the value. */
export const assignment: ValueFormat<Assignment> = {
  syntax: 'KEY=VALUE',
  sensitive: true,
  verbatim: true,
  parse(text) {
    const [, key = '', value = ''] = /^((?:[^\\=]|\\.)+?) *= *(.*)$/s.exec(text) ?? []
    const path = parseKey(key)
    if (path) return { path, value: parseValue(value) }
    return new InvalidValue(
      'is not KEY=VALUE',
      'write one per line, such as image.tag=1.2 or hosts[0]=example.com. Put a value that has several lines in a values file.',
    )
  },
}

function parseKey(key: string): FieldPath | undefined {
  const parts = [...key.matchAll(KEY_PART)]
  const path = parts.flatMap(([, name = '', indexes = '']) => [
    name.replaceAll(/\\(.)/g, '$1'),
    ...(indexes.match(/\d+/g) ?? []).map(Number),
  ])
  const isWholeKey = key !== '' && parts.map(([part]) => part).join('') === key
  return isWholeKey && path.length <= MAX_KEY_PARTS ? path : undefined
}

/** Quotes are part of the value, except around text that would not be a string without them. */
function parseValue(text: string): Assignment['value'] {
  const quoted = /^(["'])(.*)\1$/.exec(text)?.[2]
  if (quoted === undefined) return toTyped(text)
  return quoted === '' || toTyped(quoted) !== quoted ? quoted : text
}

function toTyped(text: string): Assignment['value'] {
  const keyword = KEYWORDS.get(text.toLowerCase())
  if (keyword !== undefined) return keyword
  if (!/^(0|[1-9]\d*|[-+]\d+)$/.test(text)) return text
  const integer = BigInt(text)
  return BigInt.asIntN(64, integer) === integer ? integer : text
}

export function* checkChartInputs({ chart }: Partial<Settings>, given: GivenInputs): InputMistakes {
  if (given.has('chart') && !given.has('release')) {
    yield {
      message: 'release: required for a chart',
      next: 'set release to the name that you would give to helm install.',
    }
  }
  if (given.has('manifests') && !given.has('chart')) {
    for (const [key, name] of CHART_ONLY_INPUTS) {
      if (!given.has(key)) continue
      yield {
        message: `${name}: only allowed with chart`,
        next: `set chart, or leave ${name} out.`,
      }
    }
  }
  if (chart && given.has('chartVersion') && !chart.startsWith('oci://')) {
    yield {
      message: 'chart-version: only allowed for an oci:// chart',
      next: 'leave chart-version out: a folder or a .tgz file holds one version.',
    }
  }
}
