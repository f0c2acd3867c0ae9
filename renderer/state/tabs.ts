export const TABS = [
  { id: 'findings', label: 'Findings' },
  { id: 'timeline', label: 'Timeline' },
  { id: 'memory', label: 'Memory' },
  { id: 'summary', label: 'Summary' },
  { id: 'explain', label: 'Explain' },
  { id: 'whatif', label: 'What if' },
  { id: 'diff', label: 'Compare' },
  { id: 'sql', label: 'SQL' },
] as const;

export type TabId = (typeof TABS)[number]['id'];

/** Whether a tab has the timeline above it. */
export const showsTimeline = (tab: TabId): boolean => tab === 'findings' || tab === 'timeline' || tab === 'memory';
