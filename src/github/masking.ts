import type { Note } from '../model/problem.js'

// A line that holds only JSON punctuation, such as `{` or `},`.
const PUNCTUATION_LINE = /^[ \t]*[{}[\]][{}[\],]*[ \t]*\r?$/m

/**
 * The runner masks each line of every secret, and drops any job output that contains masked text.
 * The kubeconfig is the only secret that this action gets to see.
 */
export function findMaskingNotice(kubeconfig = ''): Note | undefined {
  if (!PUNCTUATION_LINE.test(kubeconfig)) return undefined
  return {
    message: 'the kubeconfig is JSON on several lines, so the runner may mask braces and brackets',
    detail:
      'It masks each line of a secret, and then drops any job output that contains one, such as `resources`.',
    next: 'if the kubeconfig is a secret, store it as base64, as YAML or as JSON on one line.',
  }
}
