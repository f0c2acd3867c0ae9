import { createRoot } from 'react-dom/client';
import '../theme.css';
import { App } from './App.tsx';
import { connectWindowState } from './window-state.ts';

await connectWindowState();
createRoot(document.getElementById('root')!).render(<App />);
