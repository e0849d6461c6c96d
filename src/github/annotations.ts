import type { AnnotationProperties } from '@actions/core'
import type { Host } from '../model/host.js'
import type { Note } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { truncate, sanitize } from '../model/sanitize.js'
import { explanationOf, titleOf } from '../report/note.js'
import type { Report } from '../report/report.js'
import { repositoryPath } from './paths.js'

export interface Annotation {
  level: 'error' | 'warning' | 'notice'
  message: string
  properties: AnnotationProperties
}

// What the runner keeps of one step.
const MOST_OF_A_LEVEL = 10
const LONGEST = 4000

export function annotationsOf({ errors, warnings, notices }: Report, host: Host): Annotation[] {
  // A first crash is a warning, and then becomes the error: one cause gets one annotation.
  const causes = new Set(errors.map(titleOf))
  const others = warnings.filter((warning) => !causes.has(titleOf(warning)))
  return [
    ...ofLevel('error', errors, host),
    ...ofLevel('warning', others, host),
    ...ofLevel('notice', notices, host),
  ]
}

function ofLevel(level: Annotation['level'], notes: Note[], host: Host): Annotation[] {
  const shown = notes.length > MOST_OF_A_LEVEL ? notes.slice(0, MOST_OF_A_LEVEL - 1) : notes
  const rest = notes.length - shown.length
  const more = {
    message: `… and ${pluralize(rest, `more ${level}`)}, in the job summary and the log.`,
  }
  return (rest > 0 ? [...shown, more] : shown).map((note) => ({
    level,
    message: truncate(sanitize([titleOf(note), ...explanationOf(note, 10)].join('\n')), LONGEST),
    properties: propertiesOf(note, host),
  }))
}

function propertiesOf({ reason, position }: Note, host: Host): AnnotationProperties {
  const file = position && repositoryPath(position.file, host)
  // The runner masks nothing in a title, so it never holds free text.
  return {
    title: reason ?? 'kube-rollout',
    ...(file && { file: sanitize(file), startLine: position.line }),
  }
}
