// client-node's `loadFromString` quotes the surrounding lines in a syntax error, which can put a
// token in the log. It also rejects duplicate keys and ignores `<<` merge keys, and kubectl accepts
// both.
import { CORE_SCHEMA, loadAll, Type } from 'js-yaml'
import { digNumber, isMap } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { KubeconfigMap, type KubeconfigOrigin } from './kubeconfig-map.js'

// Mistakes that copying or editing leaves. They are named, because the line itself cannot be shown.
const COMMON_MISTAKES: [pattern: RegExp, description: string][] = [
  [/^\s*```/, 'is a Markdown code fence'],
  [/^\s*\/\//, 'is a // comment, which neither JSON nor YAML allows'],
  [/^ *\t/, 'is indented with a tab'],
  [/^[ -]*\u00a0|:\u00a0/, 'has a no-break space instead of a space'],
]

/** Parses a kubeconfig's YAML or JSON. Only the first YAML document is used. */
export function parseKubeconfig(text: string, origin: KubeconfigOrigin): KubeconfigMap {
  const invalidInput = (message: string, line?: number, detail?: string): ProblemError =>
    new ProblemError({
      reason: 'InvalidInput',
      message,
      detail,
      next: 'set the kubeconfig input to the output of `kubectl config view --minify --flatten`, with its line breaks, or to the base64 of that output.',
      ...(origin.file && { position: { file: origin.file, line } }),
    })

  const mergeKey = new Type('tag:yaml.org,2002:merge', {
    kind: 'scalar',
    resolve: (key) => key === '<<',
  })
  let documents: unknown[]
  try {
    // With `json`, a duplicate key overrides the earlier one, as in kubectl.
    documents = loadAll(text, null, {
      schema: CORE_SCHEMA.extend({ implicit: [mergeKey] }),
      json: true,
    })
  } catch (error) {
    // Report only the line number, because the parser's message quotes text that may hold a token.
    const line = (digNumber(error, 'mark', 'line') ?? 0) + 1
    throw invalidInput(
      `the kubeconfig is not valid YAML at line ${line}`,
      line,
      findMistake(text, line),
    )
  }
  const [config] = documents
  if (config != null && !isMap(config)) throw invalidInput('the kubeconfig is not a YAML map')
  return new KubeconfigMap(config, 'kubeconfig', origin)
}

/** The parser reports either the faulty line or the one after it. */
function findMistake(text: string, reportedLine: number): string | undefined {
  const lines = text.split(/\r\n?|\n/)
  for (const line of [reportedLine - 1, reportedLine]) {
    const mistake = COMMON_MISTAKES.find(([pattern]) => pattern.test(lines[line - 1] ?? ''))
    if (mistake) return `Line ${line} ${mistake[1]}.`
  }
  return undefined
}
