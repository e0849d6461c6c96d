import { distance } from 'fastest-levenshtein'

/**
 * Finds the choice that the user probably meant: the closest one within a few typos, or else the
 * only one that starts with `typed`.
 */
export function suggest(typed: string, choices: readonly string[]): string | undefined {
  const word = typed.toLowerCase()
  const maxDistance = Math.min(3, Math.ceil(word.length / 3))
  const distanceTo = (choice: string): number => distance(word, choice.toLowerCase())
  const [nearest] = choices
    .filter((choice) => distanceTo(choice) <= maxDistance)
    .sort((a, b) => distanceTo(a) - distanceTo(b))
  const completions = choices.filter((choice) => word.length > 2 && choice.startsWith(word))
  return nearest ?? (completions.length === 1 ? completions[0] : undefined)
}
