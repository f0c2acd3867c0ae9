import { createRoot } from 'react-dom/client';
import '../theme.css';
import { connect } from './connection.ts';
import { ServedApp } from './ServedApp.tsx';
import { restoreTheme } from './stored-theme.ts';

restoreTheme();
connect();
createRoot(document.getElementById('root')!).render(<ServedApp />);
