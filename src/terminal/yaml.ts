import yaml from 'js-yaml'
import memoize from 'memoize'
import type { KubeObject } from '../model/object.js'

// js-yaml quotes a string if its schema would parse the string as another type. kubectl parses more
// forms as numbers than js-yaml does (`1_000`, `0X1F`, `-.5`), so this schema adds those forms.
const getSchema = memoize(() =>
  yaml.DEFAULT_SCHEMA.extend({
    implicit: [
      new yaml.Type('!numeric', {
        kind: 'scalar',
        resolve: (text: string) =>
          /^[-+]?([\d.]+(e[-+]?\d+)?|0[box][-+]?[\da-f]+)$/i.test(text.replaceAll('_', '')),
      }),
    ],
  }),
)

/** Serializes an object as one YAML document, which kubectl parses to the same object. */
export function toYaml(object: KubeObject): string {
  return `---\n${yaml.dump(object, { schema: getSchema(), lineWidth: -1, noRefs: true })}`
}
