/** What a phase, a reason or a condition's type says. */
export type Tone = 'failed' | 'paused' | 'busy' | 'unready' | 'good'

function anyOf(words: string): RegExp {
  return new RegExp(`\\b(${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})\\b`)
}

// "Missing" and "not found" are left out: what is missing is often on its way in the same deploy.
const FAILED = anyOf(`
  fail fails failed failures? failing(?!_over) err errors? errored exception fatal panic
  crash crashed crashing crashloop broken faulted corrupt corrupted unrecoverable stalled
  degraded unhealthy unsuccessful aborted cancell?ed exceeded timeout timed_out unable cannot could_not
  invalid bad malformed misconfigured misconfiguration unsupported incompatible conflicted
  denied rejected refused forbidden unauthorized violations?
  not_(allowed|permitted|supported|valid|satisfiable)`)

const PAUSED = anyOf('paused suspended hibernated hibernating stopped halted')

const BUSY = anyOf(`
  pending waiting awaiting queued progressing in_progress inprogress reconciling processing
  init initializing initialising creating provisioning installing deploying starting launching
  preparing bootstrapping configuring applying building issuing syncing restoring recovering
  updating upgrading migrating restarting scaling resizing rolling rebalancing promoting
  retrying remediating stopping draining deleting terminating`)

const UNREADY = anyOf(`
  new unknown unavailable unready unreachable offline down red missing incomplete outdated
  submitted requested partially out_of_sync not_\\w+`)

const GOOD = anyOf(`
  ready available healthy green ok online operational running serving active stable exists
  succeeded success successful successfully complete completed done finished passed
  created provisioned deployed installed applied configured established bound issued connected
  synced synchronized in_sync reconciled accepted admitted valid programmed resolved compliant
  as_expected up_to_date`)

// Nouns, and work that never ends.
const STEADY = anyOf(`
  listening watching monitoring streaming replicating receiving accepting enforcing following
  leading working existing passing matching using routing logging warning nothing string`)

/** `ErrImagePull` and `ERR_IMAGE_PULL` both give `err image pull`. */
function wordsOf(text: string): string {
  return text
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, ' ')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim()
}

export function toneOf(text: string): Tone | undefined {
  const words = wordsOf(text).replace(/\b(no|not|without|0) (err|fail|degraded|paused)\w*/g, '')
  if (/^(a?waiting|retrying)\b/.test(words)) return 'busy'
  if (FAILED.test(words)) return 'failed'
  if (PAUSED.test(words)) return 'paused'
  // The last word decides in `ScalingActive` and `ProvisioningSucceeded`.
  const lastWord = words.slice(words.lastIndexOf(' ') + 1)
  if (GOOD.test(lastWord) && !/\b(not|partially)\b/.test(words)) return 'good'
  if (BUSY.test(words)) return 'busy'
  if (UNREADY.test(words)) return 'unready'
  return GOOD.test(words) ? 'good' : undefined
}

/** Whether a phase that is in no list reads as work under way: `Expanding`, `TakingSnapshot`. */
export function soundsBusy(text: string): boolean {
  return wordsOf(text)
    .split(' ')
    .some((word) => word.endsWith('ing') && !STEADY.test(word))
}
