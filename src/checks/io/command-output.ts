const MAX_LINE_LENGTH = 16_000
const MAX_STREAMED_LINES = 10_000
const MAX_STREAMED_CHARS = 1_000_000
const LAST_LINE_COUNT = 20

const LONG_LINE_NOTICE = `… a line of more than ${MAX_LINE_LENGTH} characters is not shown`
const LONG_OUTPUT_NOTICE = '… the rest of the output is not shown, because it is too long'

/**
 * Splits a command's output into lines, and limits their length and number. A line is kept or left
 * out whole, because the redactor would not recognize a secret that was cut in two.
 */
export class CommandOutput {
  readonly #onLine: (line: string) => void
  readonly #lastLines: string[] = []
  #partialLine = ''
  #endsInCarriageReturn = false
  #lineCount = 0
  #charCount = 0

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine
  }

  write(text: string): void {
    const isSplitCrLf = this.#endsInCarriageReturn && text.startsWith('\n')
    this.#endsInCarriageReturn = text.endsWith('\r')
    const lines = (this.#partialLine + text.slice(isSplitCrLf ? 1 : 0)).split(/\r\n?|\n/)
    // One character over the limit is enough to know that the line will be left out.
    this.#partialLine = (lines.pop() ?? '').slice(0, MAX_LINE_LENGTH + 1)
    for (const line of lines) this.#addLine(line)
  }

  /** Passes on a last line that has no line break, and returns the end of the output. */
  end(): string[] {
    if (this.#partialLine) this.write('\n')
    return this.#lastLines
  }

  #addLine(text: string): void {
    const line = text.length > MAX_LINE_LENGTH ? LONG_LINE_NOTICE : text
    if (this.#lastLines.push(line) > LAST_LINE_COUNT) this.#lastLines.shift()
    if (this.#isOverLimit()) return
    this.#lineCount++
    this.#charCount += line.length
    this.#onLine(this.#isOverLimit() ? LONG_OUTPUT_NOTICE : line)
  }

  #isOverLimit(): boolean {
    return this.#lineCount > MAX_STREAMED_LINES || this.#charCount > MAX_STREAMED_CHARS
  }
}
