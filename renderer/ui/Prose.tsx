import './controls.css';

/** A sentence whose `backticked` parts are code. */
export function Prose({ text }: { text: string }) {
  return (
    <span className="prose">
      {text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
}
