import { Focus, Layers } from 'lucide-react';
import type { BlockDetail, BlockView } from '../../db/queries/trace-source.ts';
import { REGISTRATION_NAMES } from '../blocks/colouring.ts';
import { FindingLink } from '../finding/FindingLink.tsx';
import { useTrace } from '../state/context.ts';
import { deviceName, findProcess, hasTimeline, poolName, streamName } from '../state/devices.ts';
import { showsTimeline } from '../state/tabs.ts';
import { Button } from '../ui/Button.tsx';
import { Facts, type Fact } from '../ui/Facts.tsx';
import { formatBytes, formatCount, formatMoment, formatTime, shortLocation } from '../ui/format.ts';
import { StackView } from '../ui/StackView.tsx';
import { accessExtent, accessMode, blockOrigin, Jump, Section, StackWithSource } from './parts.tsx';

const exactBytes = (bytes: number): string =>
  bytes < 1024 ? formatBytes(bytes) : `${formatBytes(bytes)} (${formatCount(bytes)} B)`;

function lifetimeFacts({ preexisting, allocTime, freeTime, reusableTime, deferred }: BlockView): Fact[] {
  const after = (time: number, start: number) => `${formatMoment(time)} (${formatTime(time - start)} later)`;
  const reusable = () => {
    if (reusableTime === null) return 'not within the trace';
    return deferred ? `${after(reusableTime, freeTime!)}, after waiting for another stream` : 'at once';
  };
  return [
    ['Allocated', preexisting ? 'before the trace' : formatMoment(allocTime)],
    [
      'Freed',
      freeTime === null ? 'not within the trace' : preexisting ? formatMoment(freeTime) : after(freeTime, allocTime),
    ],
    ['Reusable', freeTime !== null && reusable()],
  ];
}

function Tenants({ title, blocks, none }: { title: string; blocks: BlockView[]; none: string }) {
  const { overview } = useTrace();
  return (
    <Section title={title}>
      {blocks.length === 0 && <p className="muted">{none}</p>}
      <div>
        {blocks.map((block) => (
          <Jump
            key={block.id}
            to={{ type: 'block', id: block.id }}
            name={blockOrigin(block)}
            tag={formatBytes(block.size)}
            notes={[
              hasTimeline(overview) &&
                (block.preexisting ? 'from before the trace' : `from ${formatMoment(block.allocTime)}`),
              streamName(overview, block.stream),
            ]}
          />
        ))}
      </div>
    </Section>
  );
}

function Release({ block: { releasedBy: wait, releasedDuring: next } }: { block: BlockDetail }) {
  const { overview } = useTrace();
  if (!wait && !next) return null;
  const waitedFor = streamName(overview, wait?.waitsFor?.stream ?? null);
  return (
    <Section title="Released by">
      {wait && (
        <Jump
          to={{ type: 'operation', id: wait.id }}
          name={wait.name}
          tag={formatMoment(wait.time)}
          notes={[waitedFor && `found ${waitedFor} done with it`, wait.site && shortLocation(wait.site)]}
        />
      )}
      {next && (
        <Jump
          to={{ type: 'block', id: next.id }}
          name={blockOrigin(next)}
          tag={formatMoment(next.allocTime)}
          notes={['The pool queried the other stream during this allocation']}
        />
      )}
    </Section>
  );
}

function Accesses({ block: { accesses, accessCount, process } }: { block: BlockDetail }) {
  const { overview } = useTrace();
  const seen = findProcess(overview, process)?.sees.accesses;
  return (
    <Section title={seen ? `Accesses (${formatCount(accessCount)})` : 'Accesses'}>
      {accessCount === 0 && (
        <p className="muted">{seen ? 'No recorded call touched it.' : 'This source does not record accesses.'}</p>
      )}
      {accessCount > accesses.length && <p className="muted">The first and last few are listed.</p>}
      <div>
        {accesses.map(({ operation, ...access }, index) => (
          <Jump
            key={index}
            to={{ type: 'operation', id: operation.id }}
            name={operation.operator ?? operation.name}
            tag={accessMode(access)}
            notes={[
              streamName(overview, operation.stream),
              accessExtent(access),
              access.known,
              operation.site && shortLocation(operation.site),
            ]}
          />
        ))}
      </div>
    </Section>
  );
}

export function BlockPanel({ block }: { block: BlockDetail }) {
  const { overview, findings, store } = useTrace();
  const timed = hasTimeline(overview);

  function zoom() {
    const { tab, showTab, zoomToBlock } = store.getState();
    if (tab === 'findings' || !showsTimeline(tab)) showTab('timeline');
    zoomToBlock(block);
  }

  return (
    <>
      {findings
        .filter(({ id }) => block.findings.includes(id))
        .map((finding) => (
          <p key={finding.id} className="selection-finding">
            <FindingLink finding={finding} />
          </p>
        ))}
      <Facts
        facts={[
          ['Size', exactBytes(block.size)],
          [
            'Requested',
            block.requestedSize !== null && block.requestedSize !== block.size && exactBytes(block.requestedSize),
          ],
          ['Name', block.label],
          ['Address', block.address && <code>{block.address}</code>],
          ['Kind', REGISTRATION_NAMES[block.registration]],
          ['Pool', poolName(overview, block.pool)],
          ['On', [deviceName(overview, block), streamName(overview, block.stream)].filter(Boolean).join(' · ')],
          ...(timed ? lifetimeFacts(block) : []),
        ]}
      />
      {timed && (
        <div className="selection-actions">
          <Button icon={Focus} onClick={zoom}>
            Zoom to it
          </Button>
          <Button icon={Layers} onClick={() => store.getState().showMemoryAt(block.allocTime, block)}>
            Memory at its start
          </Button>
        </div>
      )}
      <Release block={block} />
      <Section title="Allocated by">
        <StackWithSource
          stack={block.allocStack}
          site={block.site}
          missing={block.preexisting ? 'It was allocated before the trace began.' : undefined}
        />
      </Section>
      {block.heldFor && (
        <Section title={`Held for ${streamName(overview, block.heldFor.stream) ?? 'another stream'}`}>
          <StackView stack={block.heldFor.stack} />
        </Section>
      )}
      {block.freeTime !== null && (
        <Section title="Freed by">
          <StackView stack={block.freeStack} />
        </Section>
      )}
      <Accesses block={block} />
      {block.address !== null && (
        <>
          <Tenants title="Tenants before" blocks={block.before} none="The trace shows none at these bytes." />
          <Tenants title="Tenants after" blocks={block.after} none="The trace shows none at these bytes." />
        </>
      )}
    </>
  );
}
