import type { CardExplanation, CardPart } from '../../db/queries/insights/insights.ts';
import { Bar, Figures, type Part } from './Bars.tsx';
import { Card } from './Card.tsx';

const COLOURS: Record<CardPart['kind'], string> = {
  pool: 'var(--series-1)',
  workspaces: 'var(--series-2)',
  library: 'var(--series-3)',
  context: 'var(--series-4)',
  modules: 'var(--series-5)',
  graphs: 'var(--series-6)',
  'other-processes': 'var(--series-other)',
  unknown: 'var(--series-other)',
};

export function WholeCard({ card, totalBytes }: { card: CardExplanation; totalBytes: number | null }) {
  const parts: Part[] = card.parts.map(({ kind, name, bytes }) => ({
    name: name.replace(/^(?!cu[A-Z])[a-z]/, (first) => first.toUpperCase()),
    bytes,
    colour: COLOURS[kind],
  }));
  return (
    <Card title="Whole card" verdict={card.verdict} advice={card.advice}>
      <Bar parts={parts} scale={card.usedBytes} tall />
      <Figures
        parts={totalBytes ? [...parts, { name: 'Free', bytes: totalBytes - card.usedBytes, colour: '' }] : parts}
      />
    </Card>
  );
}
