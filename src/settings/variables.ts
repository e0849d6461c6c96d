import { type Variable, VARIABLE_NAME } from '../model/variable.js'
import { InvalidValue, type ValueFormat } from './formats.js'

/** `NAME=value`, where the rest of the line is the value, or `NAME` alone. */
export const variable: ValueFormat<Variable> = {
  syntax: 'NAME[=VALUE]',
  sensitive: true,
  verbatim: true,
  parse(text) {
    const equals = text.indexOf('=')
    const name = (equals < 0 ? text : text.slice(0, equals)).trim()
    if (!VARIABLE_NAME.test(name)) {
      return new InvalidValue(
        'is neither NAME=value nor NAME',
        'write one per line, with a name of letters, digits and underscores. For a value that has several lines, set it in the environment and list only its name.',
      )
    }
    return equals < 0 ? { name } : { name, value: text.slice(equals + 1).trimStart() }
  },
}
