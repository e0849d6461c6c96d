import { TestEnvironment } from 'jest-environment-node'

/** Skips every test and hook when the lab cannot run, whichever way the tests are declared. */
export default class LabEnvironment extends TestEnvironment {
  handleTestEvent(event, state) {
    if (event.name === 'setup' && process.env.KUBE_ROLLOUT_NO_LAB) {
      state.rootDescribeBlock.mode = 'skip'
    }
  }
}
