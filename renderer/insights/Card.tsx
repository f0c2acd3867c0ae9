import type { ReactNode } from 'react';
import type { Conclusion } from '../../db/queries/insights/insights.ts';
import { Prose } from '../ui/Prose.tsx';
import './insights.css';

interface CardProps extends Partial<Conclusion> {
  title: string;
  badges?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

/** One answer: what happened, the evidence, and what to do. */
export function Card({ title, badges, action, verdict, advice = [], children }: CardProps) {
  return (
    <section className="card insight" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {badges}
        <span className="spacer" />
        {action}
      </header>
      {verdict && (
        <p className="insight-verdict">
          <Prose text={verdict} />
        </p>
      )}
      {children}
      {advice.length > 0 && (
        <div className="insight-advice">
          <h3>What to do</h3>
          <ul>
            {advice.map((line) => (
              <li key={line}>
                <Prose text={line} />
              </li>
            ))}
          </ul>
        </div>
      )}
    </section>
  );
}
