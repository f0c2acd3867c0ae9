import type { Reporter, TestModule } from 'vitest/node';

/** Names each skipped test after the summary. Their titles say what they need. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const skipped = modules.flatMap((module) =>
      [...module.children.allTests('skipped')].map((test) => `  ${module.relativeModuleId}: ${test.fullName}`),
    );
    console.log(skipped.length > 0 ? ['Skipped:', ...skipped].join('\n') : 'No test was skipped.');
  }
}
