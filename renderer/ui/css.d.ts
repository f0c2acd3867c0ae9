// The build bundles style sheets that components import.
declare module '*.css';
