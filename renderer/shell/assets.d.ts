// The build inlines these as data URLs.
declare module '*.svg' {
  const url: string;
  export default url;
}
