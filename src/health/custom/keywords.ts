// Classifies the free text that operators use for phases, reasons and condition types.

/** What the keywords in a text indicate about an object's health. */
export type KeywordCategory = 'failed' | 'paused' | 'progressing' | 'unready' | 'ready'

/** Builds a pattern that matches any of the keywords. An underscore stands for a space. */
function keywordPattern(words: string): RegExp {
  return new RegExp(`\\b(${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})\\b`)
}

// "Missing" and "not found" are not failures, because the same deploy often creates what is missing.
const FAILED_KEYWORDS = keywordPattern(`
  fail fails failed failures? failing(?!_over) err errors? errored exception fatal panic
  crash crashed crashing crashloop broken faulted corrupt corrupted unrecoverable stalled
  degraded unhealthy unsuccessful aborted cancell?ed exceeded timeout timed_out unable cannot could_not
  invalid bad malformed misconfigured misconfiguration unsupported incompatible conflicted
  denied rejected refused forbidden unauthorized violations?
  not_(allowed|permitted|supported|valid|satisfiable)`)

const PAUSED_KEYWORDS = keywordPattern('paused suspended hibernated hibernating stopped halted')

const PROGRESSING_KEYWORDS = keywordPattern(`
  pending waiting awaiting queued progressing in_progress inprogress reconciling processing
  init initializing initialising creating provisioning installing deploying starting launching
  preparing bootstrapping configuring applying building issuing syncing restoring recovering
  updating upgrading migrating restarting scaling resizing rolling rebalancing promoting
  retrying remediating stopping draining deleting terminating`)

const UNREADY_KEYWORDS = keywordPattern(`
  new unknown unavailable unready unreachable offline down red missing incomplete outdated
  submitted requested partially out_of_sync not_\\w+`)

const READY_KEYWORDS = keywordPattern(`
  ready available healthy green ok online operational running serving active stable exists
  succeeded success successful successfully complete completed done finished passed
  created provisioned deployed installed applied configured established bound issued connected
  synced synchronized in_sync reconciled accepted admitted valid programmed resolved compliant
  as_expected up_to_date`)

// Words that end in "ing" but do not mean unfinished work: nouns, and activities that never end.
const STEADY_STATE_KEYWORDS = keywordPattern(`
  listening watching monitoring streaming replicating receiving accepting enforcing following
  leading working existing passing matching using routing logging warning nothing string`)

/** Converts both `ErrImagePull` and `ERR_IMAGE_PULL` to `err image pull`. */
function toLowerCaseWords(text: string): string {
  return text
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, ' ')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim()
}

/** Classifies a text by its keywords. Returns undefined if it contains none. */
export function classifyText(text: string): KeywordCategory | undefined {
  // Remove negated keywords, as in "completed without errors".
  const words = toLowerCaseWords(text).replace(
    /\b(no|not|without|0) (err|fail|degraded|paused)\w*/g,
    '',
  )
  if (/^(a?waiting|retrying)\b/.test(words)) return 'progressing'
  if (FAILED_KEYWORDS.test(words)) return 'failed'
  if (PAUSED_KEYWORDS.test(words)) return 'paused'
  // The last word decides in `ScalingActive` and `ProvisioningSucceeded`.
  const lastWord = words.slice(words.lastIndexOf(' ') + 1)
  if (READY_KEYWORDS.test(lastWord) && !/\b(not|partially)\b/.test(words)) return 'ready'
  if (PROGRESSING_KEYWORDS.test(words)) return 'progressing'
  if (UNREADY_KEYWORDS.test(words)) return 'unready'
  return READY_KEYWORDS.test(words) ? 'ready' : undefined
}

/** Guesses whether a phase with no known keyword means unfinished work, as `Expanding` does. */
export function looksInProgress(text: string): boolean {
  return toLowerCaseWords(text)
    .split(' ')
    .some((word) => word.endsWith('ing') && !STEADY_STATE_KEYWORDS.test(word))
}
