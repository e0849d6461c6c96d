// client-node's `loadFromString` quotes the surrounding lines in a syntax error, which can put a
// token in the log. It also rejects duplicate keys and ignores `<<` merge keys, and kubectl accepts
// both.
import { CORE_SCHEMA, loadAll, Type } from 'js-yaml'
import { digNumber, isMap } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { KubeconfigMap, type KubeconfigOrigin } from './kubeconfig-map.js'

/** Parses a kubeconfig's YAML or JSON. Only the first YAML document is used. */
export function parseKubeconfig(text: string, origin: KubeconfigOrigin): KubeconfigMap {
  const invalidInput = (message: string, line?: number): ProblemError =>
    new ProblemError({
      reason: 'InvalidInput',
      message,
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
    throw invalidInput(`the kubeconfig is not valid YAML at line ${line}`, line)
  }
  const [config] = documents
  if (config != null && !isMap(config)) throw invalidInput('the kubeconfig is not a YAML map')
  return new KubeconfigMap(config, 'kubeconfig', origin)
}
