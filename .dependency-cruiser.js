// Data flows one way: docs/architecture.md has the table that this enforces.
const FOLDERS = '^(analysis|collector|db|service|renderer|cli|electron|serve|scripts|test)/';

/** Files under `from` may import their own folder and `allowed`, and nothing else of the project. */
const only = (name, from, allowed, more = {}) => ({
  name,
  severity: 'error',
  from,
  to: { path: FOLDERS, pathNot: allowed, ...more },
});

const VALUES = { dependencyTypesNot: ['type-only'] };
const VOCABULARY = '^analysis/(events|sum|units)\\.ts$';

export default {
  forbidden: [
    only('analysis-stands-alone', { path: '^analysis/' }, ['^analysis/']),
    only('collector-knows-events', { path: '^collector/' }, ['^collector/', VOCABULARY, '^analysis/memory/range-map']),
    only('db-knows-analysis', { path: '^db/' }, ['^db/', '^analysis/']),
    only('views-know-types', { path: '^renderer/' }, [
      '^renderer/',
      '^analysis/',
      '^db/queries/',
      '^service/sessions/messages',
    ]),
    only(
      'views-run-no-queries',
      { path: '^renderer/', pathNot: '^renderer/report/' },
      [
        '^renderer/',
        VOCABULARY,
        '^db/queries/remote/',
        '^db/queries/(finding-markdown|search-text|time-axis)',
        '^analysis/confirmation',
        '^db/queries/(requested-peak|result-text|savings-lead|source-path)',
      ],
      VALUES,
    ),
    only('service-knows-no-front', { path: '^service/' }, ['^service/', '^collector/', '^db/', '^analysis/']),
    only('cli-knows-no-window', { path: '^cli/' }, ['^(cli|serve|service|collector|db|analysis)/']),
    only('serve-knows-no-cli', { path: '^serve/' }, ['^(serve|service|db|analysis)/', '^renderer/served/requests']),
    only('electron-knows-no-cli', { path: '^electron/' }, ['^(electron|service|db|analysis|renderer)/']),
    only('electron-runs-service', { path: '^electron/' }, ['^(electron|service|db)/', '^renderer/state/tabs'], VALUES),
    {
      name: 'runs-in-a-browser',
      severity: 'error',
      from: { path: '^(analysis|renderer|db/(queries|tiles))/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules' } },
};
