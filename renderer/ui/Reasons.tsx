import './controls.css';
import { Prose } from './Prose.tsx';

export function Reasons({ reasons }: { reasons: string[] }) {
  if (reasons.length === 0) return null;
  return (
    <ul className="reasons">
      {reasons.map((reason, index) => (
        <li key={index}>
          <Prose text={reason} />
        </li>
      ))}
    </ul>
  );
}
