import type { AnnotationProperties } from '@actions/core'
import type { Host } from '../model/host.js'
import type { Note } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { truncate, sanitize } from '../model/sanitize.js'
import { formatExplanation, formatTitle, omitWarningsThatBecameErrors } from '../report/note.js'
import type { Report } from '../report/report.js'
import { toRepositoryPath } from './paths.js'

/** A GitHub Actions annotation: a message that GitHub shows on the run and on a line of a file. */
export interface Annotation {
  level: 'error' | 'warning' | 'notice'
  message: string
  properties: AnnotationProperties
}

// The runner discards annotations and text beyond these limits, which apply to each workflow step.
const MAX_ANNOTATIONS_PER_LEVEL = 10
const MAX_MESSAGE_LENGTH = 4000

export function buildAnnotations({ errors, warnings, notices }: Report, host: Host): Annotation[] {
  return [
    ...toAnnotations('error', errors, host),
    ...toAnnotations('warning', omitWarningsThatBecameErrors(warnings, errors), host),
    ...toAnnotations('notice', notices, host),
  ]
}

function toAnnotations(level: Annotation['level'], notes: Note[], host: Host): Annotation[] {
  const shown =
    notes.length > MAX_ANNOTATIONS_PER_LEVEL ? notes.slice(0, MAX_ANNOTATIONS_PER_LEVEL - 1) : notes
  const omitted = notes.length - shown.length
  const omittedNote = {
    message: `… and ${pluralize(omitted, `more ${level}`)}, in the job summary and the log.`,
  }
  return (omitted > 0 ? [...shown, omittedNote] : shown).map((note) => ({
    level,
    message: truncate(
      sanitize([formatTitle(note), ...formatExplanation(note, 10)].join('\n')),
      MAX_MESSAGE_LENGTH,
    ),
    properties: toProperties(note, host),
  }))
}

function toProperties({ reason, position }: Note, host: Host): AnnotationProperties {
  const file = position && toRepositoryPath(position.file, host)
  // The runner does not mask secrets in a title, so the title must never contain free text.
  return {
    title: reason ?? 'kube-rollout',
    ...(file && { file: sanitize(file), startLine: position.line }),
  }
}
