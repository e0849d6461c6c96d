import type { FieldPath } from '../model/json.js'

/** Maps and lists whose values are all text. */
const TEXT_COLLECTION = /^(labels|annotations|matchLabels|selector|nodeSelector|command|args)$/
const TEXT_FIELD = /^(name|namespace|image|host|\w+Name)$/

/**
 * Whether a field is known to be text without its schema. These are the fields that are read before
 * the cluster is contacted, and the most common others, so that `render` is right for them too.
 */
export function isTextField(kind: string, path: FieldPath): boolean {
  if (path[0] === 'metadata' || kind === 'Secret' || kind === 'ConfigMap') {
    return path[0] !== 'immutable' && path[1] !== 'ownerReferences'
  }
  const [field, parent, grandparent] = path.toReversed().map(String)
  const isEnvValue = field === 'value' && grandparent === 'env'
  return isEnvValue || TEXT_FIELD.test(field ?? '') || TEXT_COLLECTION.test(parent ?? '')
}
