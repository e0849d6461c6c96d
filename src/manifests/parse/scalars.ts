/** The value of a YAML scalar. An integer is a bigint only if a number cannot represent it. */
export type Scalar = string | number | bigint | boolean | null

const NULL = /^(|~|null|Null|NULL)$/
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i

/**
 * Converts the text of a scalar to its value. Unquoted text has the tag `?`. An unknown tag is
 * ignored, as in kubectl.
 */
export function resolveScalar(text: string, tag: string | null): Scalar {
  const type = tag?.replace('tag:yaml.org,2002:', '') ?? 'str'
  if (type === 'binary') return Buffer.from(text, 'base64').toString()
  return ['?', 'int', 'float', 'bool', 'null'].includes(type) ? resolveUnquoted(text) : text
}

/**
 * Interprets unquoted text as kubectl does: as YAML 1.1, but without dates and base-60 numbers.
 * js-yaml's schemas follow YAML 1.2, in which `0644` is not octal and `yes` is not a boolean.
 */
function resolveUnquoted(text: string): Scalar {
  if (NULL.test(text)) return null
  if (TRUE.test(text)) return true
  if (FALSE.test(text)) return false
  if (NOT_FINITE.test(text)) return NaN
  if (!/^[-+.\d]/.test(text)) return text
  // In a number that starts with a decimal point, Go allows an underscore only between two digits.
  return parseNumber(text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '')) ?? text
}

function parseNumber(text: string): number | bigint | undefined {
  const asFloat = Number(text)
  const [, sign, digits] = INTEGER.exec(text) ?? []
  if (digits === undefined) {
    return FLOAT.test(text) && Number.isFinite(asFloat) ? asFloat : undefined
  }
  const literal = digits.replace(/^0(?=\d)/, '0o')
  // An integer that exceeds 64 bits stays a string, unless it is decimal and fits in a float.
  if (Number(literal) > 2 ** 64 && !(FLOAT.test(text) && Number.isFinite(asFloat))) {
    return undefined
  }
  const integer = sign === '-' ? -BigInt(literal) : BigInt(literal)
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer
}
