// Generates docs/reference.md. reference.test.ts checks that the committed page matches.

import type { Phase } from '../../src/model/outcome.js'
import { INPUTS, type NamedInput } from '../../src/settings/inputs.js'
import { OUTPUTS } from '../../src/settings/outputs.js'

export const REGENERATE_COMMAND = 'UPDATE_DOCS=1 npm test -- reference'

const PHASES: Record<Phase, string> = {
  InProgress: 'The step was killed before it finished.',
  Completed: 'There were no errors. A `Suspended` or `Unverified` object causes only a warning.',
  Paused:
    'With `promote: manual`, the candidate has passed every step, and keeps its traffic until a later run promotes or aborts it.',
  PartiallyFailed:
    'An object failed permanently, another workload or custom resource in this deploy is ready, and no rollback ran, so both changes are still live.',
  Failed:
    'Any other failure: the run could not start (for example because of invalid input), no other workload or custom resource is ready, or a failure was rolled back.',
  TimedOut:
    'A deadline passed, but nothing failed permanently. The rollout may still finish: use `mode: watch` to check.',
  Cancelled: 'The run was interrupted.',
}

const ANNOTATIONS = [
  [
    'wait',
    '`"false"`',
    'Apply the object without waiting for it. Its state is `Unverified`, with no warning.',
  ],
  ['progress-deadline', '`20m`', 'The progress deadline for this object.'],
  [
    'required',
    '`80%` or `"3"`',
    'The workload is ready once this many replicas are updated and available. At least 1 is always required.',
  ],
  [
    'max-crashes',
    '`"5"`',
    'How many times one container must crash to count as a crash loop. `failure-grace` must also have passed since the first crash. Default: 3.',
  ],
  [
    'rollback',
    '`"false"`',
    'Never restore this object in a rollback. Use it for a database or a rotated Secret, for example. PVCs, CRDs and Jobs are never restored.',
  ],
  [
    'ready-when',
    "`status.phase == 'Up'`",
    'A CEL expression over `metadata`, `spec` and `status` that is true when the object is ready. A missing field means "not ready yet". On a CRD, it applies to all custom resources of that kind.',
  ],
  [
    'failed-when',
    "`status.phase == 'Lost'`",
    'A CEL expression that is true when the object has failed. It is written like `ready-when`.',
  ],
  [
    'stage',
    '`"-1"`',
    'The stage in which the object is applied. Lower stages must be ready before a higher one is applied. Default: 0.',
  ],
  [
    'recreate',
    '`always` or `on-immutable`',
    'Delete and recreate the object instead of updating it. An object that holds data, such as a PVC, needs `prune: "true"` as well.',
  ],
  [
    'restart-on-config',
    '`"true"`',
    'Restart the workload when this deploy changes a ConfigMap or Secret that it uses. Without it, such a change is a warning, which `"false"` turns off.',
  ],
  [
    'prune',
    '`"true"` or `"false"`',
    'Allow or forbid pruning the object. PVCs, PVs, Namespaces and CRDs are pruned only with `"true"`.',
  ],
  [
    'strategy',
    '`rolling`',
    'In a canary or blue-green deploy, the Deployment gets no candidate. It is updated in place at promotion, or with its stage if that comes before every candidate.',
  ],
]

const code = (text: string) => `\`${text}\``

function table(headings: string[], rows: string[][]) {
  return [headings, headings.map(() => '---'), ...rows]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n')
}

function inputRow(input: NamedInput) {
  const { name, list, description } = input
  const value = input.format.syntax
    .split('|')
    .map((word) => (word === word.toUpperCase() ? word.toLowerCase() : code(word)))
    .join(', ')
  const defaultText = input.default ? code(input.default) : (input.defaultDescription ?? '')
  return [code(name), list ? `${value}, one per line` : value, defaultText, description]
}

/** Returns the text of docs/reference.md, before Prettier formats it. */
export function renderReference() {
  return `<!-- Generated from src/settings/ and __tests__/settings/reference.ts by: ${REGENERATE_COMMAND} -->

# Reference

## Inputs

${table(['Input', 'Value', 'Default', 'Meaning'], INPUTS.map(inputRow))}

- An empty input uses its default. Keywords such as \`true\` and \`deploy\` are case-insensitive.
- Durations are written as in kubectl: \`90s\`, \`5m\`, \`1h30m\`. A number without a unit is an error.
  Only \`failure-grace\`, \`settle\` and \`hold\` may be zero.
- Lists have one item per line. Blank lines, \`#\` comments and a leading \`-\` and space are ignored.
  Quote an item that contains a space followed by \`#\`. In \`set\` and \`vars\`, everything after \`=\` is the value,
  so a comment needs its own line.
- \`namespace\` and \`release\` must be DNS labels, of at most 63 and 53 characters respectively.
- \`prune\`, \`chart\`, \`take-over\`, canary and blue-green require \`release\`. So do the modes \`rollback\`, \`promote\`,
  \`abort\`, \`delete\` and \`history\`.
- \`steps\` needs a canary, and \`promote: manual\` a canary or blue-green. \`values\` and \`set\` need \`chart\`, and
  \`chart-version\` an \`oci://\` chart. \`hold\` must be shorter than \`timeout\`.
- An input that a mode does not use is ignored, so steps can share their inputs. The exceptions are \`revision\`, which
  only \`rollback\` and \`plan\` accept, and \`candidate\`, which \`deploy\` refuses.

All invalid inputs are reported together, as \`InvalidInput\`, before the cluster is contacted.
[The command-line tool](command.md) takes the same inputs as flags.

## Outputs

Outputs are set however the run ends. They are also set at the start, with \`phase: InProgress\`, so a
killed step never looks successful.

${table(
  ['Output', 'Value'],
  Object.entries(OUTPUTS).map(([name, text]) => [code(name), text]),
)}

In \`resources\`, \`action\` is \`Created\`, \`Configured\`, \`Unchanged\`, \`Recreated\`, \`Restarted\`,
\`Restored\`, \`Pruned\`, \`Deleted\` or \`None\`, and \`state\` is \`Ready\`, \`Progressing\`, \`Failed\`, \`TimedOut\`,
\`Suspended\`, \`Unverified\` or \`Skipped\`.

## Phases

${table(
  ['Phase', 'Meaning'],
  Object.entries(PHASES).map(([name, text]) => [code(name), text]),
)}

Every phase except \`Completed\` and \`Paused\` fails the step. If a run has both a failure and a timeout, the failure
determines the phase. An automatic rollback turns \`PartiallyFailed\` into \`Failed\`, and does not change
any other phase. \`mode: rollback\` gets its phase by the same rules as a deploy.

## Annotations on an object

\`\`\`yaml
metadata:
  annotations:
    kube-rollout/stage: '-1'
\`\`\`

${table(
  ['`kube-rollout/…`', 'Example', 'Meaning'],
  ANNOTATIONS.map(([name, ...rest]) => [code(name!), ...rest]),
)}
`
}
