// What a view shows in place of its content.
import { CircleAlert, Info, type LucideIcon } from 'lucide-react';
import { Component, useEffect, useState, type ReactNode } from 'react';
import './controls.css';
import { Prose } from './Prose.tsx';
import { toError, type Query } from './useQuery.ts';

interface EmptyStateProps {
  title: string;
  /** Why there is nothing to show, and what would fill the view. */
  reason: string;
  icon?: LucideIcon;
  children?: ReactNode;
}

export function EmptyState({ title, reason, icon: Icon = Info, children }: EmptyStateProps) {
  return (
    <div className="state" role="status">
      <Icon size={22} aria-hidden />
      <h2>{title}</h2>
      <p>
        <Prose text={reason} />
      </p>
      {children}
    </div>
  );
}

export function ErrorState({ error, title = 'This view could not load' }: { error: Error; title?: string }) {
  return (
    <div className="state state-error" role="alert">
      <CircleAlert size={22} aria-hidden />
      <h2>{title}</h2>
      <p>{error.message}</p>
    </div>
  );
}

export function Loading({ label = 'Loading…' }: { label?: string }) {
  return (
    <div className="state state-loading" role="status" aria-busy>
      {label}
    </div>
  );
}

const FADE_AFTER_MS = 300;

/** An answer stays while the next one loads. It fades, since what is around it already names the next. */
export function Latest({ query: { data, loading }, children }: { query: Query<unknown>; children: ReactNode }) {
  const [late, setLate] = useState(false);
  // Each answer starts the wait anew, so nothing fades while the instant is dragged.
  useEffect(() => {
    if (!loading) return;
    const timer = setTimeout(() => setLate(true), FADE_AFTER_MS);
    return () => {
      clearTimeout(timer);
      setLate(false);
    };
  }, [data, loading]);
  return (
    <div className={late ? 'answer answer-late' : 'answer'} aria-busy={loading}>
      {children}
    </div>
  );
}

/** Shows a query's answer, or that it is loading or has failed. */
export function Answer<T>({ query, children }: { query: Query<T>; children(data: T): ReactNode }) {
  if (query.error) return <ErrorState error={query.error} />;
  if (query.data === undefined) return <Loading />;
  return <Latest query={query}>{children(query.data)}</Latest>;
}

/** Keeps one view's failure from blanking the window. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(thrown: unknown) {
    return { error: toError(thrown) };
  }

  override render() {
    return this.state.error ? <ErrorState error={this.state.error} /> : this.props.children;
  }
}
