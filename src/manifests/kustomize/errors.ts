// Kustomize's errors can quote whole objects, patches and secret literals, before any Secret is known
// to the redactor. So only text that cannot be a value is shown.
import { oneLine } from '../../model/sanitize.js'

/** These contain nothing but names. */
const SAFE_ERROR_PATTERNS = [
  /(?:lstat|open) \/\S+: (?:no such file or directory|permission denied)/,
  /security; file '[^']+' is not in or below '[^']+'/,
  /may not add resource with an already registered id: [\w./[\]-]+/,
  /no (?:matches for Id|resource matches strategic merge patch) "?[\w./[\]-]+"?/,
  /unable to find one of 'kustomization.yaml'.*? in directory '[^']+'/,
  /cycle detected: candidate root '[^']+'/,
  /yaml: line \d+: (?:did not find|could not find|found character|mapping values)[a-z ]*/,
  /in File: [\w./-]+/,
  /unknown field \\?"\w+\\?"/,
  /(?:add|remove|replace|test) operation does not apply: doc is missing (?:path|key): "?[\w./~-]+"?/,
  /cannot unmarshal \w+ into Go struct field [\w.]+ of type [\w.[\]]+/,
  /line \d+: mapping key "[\w./-]+" already defined at line \d+/,
  /resource with name [\w.-]+ does not match a config/,
  /Kind:"\w+", isClusterScoped:\w+\}, Name:"[\w.-]+", Namespace:"[\w-]*"\} does not exist; cannot merge or replace/,
  /[\w.-]+ illegally repeats the key `[\w.-]+`/,
  /fieldPath `[^`\s]+` is missing for replacement source [\w./[\]-]+/,
  /unable to find field "[^"\s]+" in replacement target/,
  /nothing selected by [\w./[\]-]+/,
  /accumulating resources from '[^']+': missing Resource metadata/,
  /considering field '[\w/[\]]+' of object [\w./[\]-]+: wrong node kind: expected \w+ but got \w+/,
  /testing value [\w./~-]+ failed/,
  /kustomization\.ya?ml is empty/,
  /invalid literal source/,
  /missing (?:metadata\.name|kind)/,
  /must specify --enable-helm/,
  /external plugins disabled/,
  /failed to run '\S*git (?:fetch|checkout|submodule)/,
]

/** The words of Kustomize's other messages. */
const VOCABULARY = `a accumulating already an and annotations apply are as at bad be behavior both build builtin but by
  can cannot component components config configmap configuring conflict could create data decode
  defined delete directory do does duplicate empty env error exist exists expected failed field
  fields file files find for format found from generator get got has have id illegal image images
  in index invalid is item json key kind kustomization kv labels list literal load loading map
  marshal match matches merge merging metadata missing more multiple must name namespace no node not
  object of on one only op open operation or pairs parse patch patches patchtransformer path plugin
  read remove replace replacement resource resources root secret select selector set should sm
  source specify strategic string target than the to too transformer trouble type unable under
  unexpected unknown unmarshal unsupported use utf8 valid value version was with without wrong
  yaml`

/** Returns the cause in Kustomize's standard error, or "" if nothing of it can be shown. */
export function describeBuildError(stderr: string): string {
  const known = SAFE_ERROR_PATTERNS.flatMap((pattern) => pattern.exec(stderr)?.[0] ?? [])
  if (known.length > 0) return known.join('\n')
  // Deprecation warnings come before the error.
  const [, error = ''] = /^error: (.*)/ims.exec(stderr) ?? []
  const vocabulary = new Set(VOCABULARY.split(/\s+/))
  const isKnownWord = (word: string): boolean =>
    vocabulary.has(word.toLowerCase().replace(/[:;,]$/, ''))
  const words = error.split(/\s+/).map((word) => (isKnownWord(word) ? word : '…'))
  return words.some((word) => word !== '…') ? oneLine(words.join(' ').replace(/…( …)+/g, '…')) : ''
}
