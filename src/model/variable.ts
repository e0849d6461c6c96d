/** One entry of the `vars` input. Without a value, it is read from the environment. */
export interface Variable {
  name: string
  value?: string
}

const NAME = String.raw`[A-Za-z_]\w*`

export const VARIABLE_NAME = new RegExp(`^${NAME}$`)
/** `${NAME}`. The groups are a second `$`, which escapes it, and the name. */
export const PLACEHOLDERS = new RegExp(String.raw`(\$?)\$\{(${NAME})\}`, 'g')
/** A text that is one placeholder and nothing else. The group is the name. */
export const BARE_PLACEHOLDER = new RegExp(String.raw`^\$\{(${NAME})\}$`)

/**
 * Returns the number or boolean that is written exactly like `text`, if there is one. Other forms,
 * such as `1.10`, `007` and `553640e6`, are more likely a version or a commit.
 */
export function toNumberOrBoolean(text: string): number | boolean | undefined {
  if (text === 'true' || text === 'false') return text === 'true'
  const number = Number(text)
  const isExact = /^-?[\d.]+$/.test(text) && String(number) === text
  return isExact && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined
}
